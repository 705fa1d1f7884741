#pragma once

#include "recipes/hash/sha256.hpp"
#include "recipes/row/row.hpp"

namespace sweepd {

/// Names a recipe's points of one kind that differ only in concurrency: one curve of a chart.
class Arm {
 public:
  Arm() = default;
  explicit Arm(std::string digest) : digest_(std::move(digest)) {}

  /// `settings` names what a request changed.
  static Arm of(const std::string& recipeKey, const Row& row, const std::string& settings = "") {
    return Arm(sha256(recipeKey + nameOf(row.kind()) + row.topologyKey() + settings).substr(0, 16));
  }

  [[nodiscard]] const std::string& digest() const { return digest_; }
  auto operator<=>(const Arm&) const = default;

 private:
  std::string digest_;
};

}  // namespace sweepd
