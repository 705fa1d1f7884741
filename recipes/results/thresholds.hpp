#pragma once

#include "recipes/base/json.hpp"

namespace sweepd {

/// The least score of each eval task, as the repository's file gives them.
class EvalThresholds {
 public:
  EvalThresholds() = default;
  explicit EvalThresholds(Json byTask) : byTask_(std::move(byTask)) {}

  [[nodiscard]] const Json& json() const { return byTask_; }
  [[nodiscard]] std::optional<double> of(const std::string& task) const {
    return numberOf(byTask_, task);
  }
  bool operator==(const EvalThresholds&) const = default;

 private:
  Json byTask_ = Json::object();
};

}  // namespace sweepd
