#pragma once

#include "recipes/base/json.hpp"
#include "recipes/base/text.hpp"
#include "recipes/row/row.hpp"

namespace sweepd::tuning {

/// What a request changes of a point without a commit: values under the names `image`, `env.NAME`
/// and `args.FLAG`.
class Settings {
 public:
  static constexpr auto kImage = "image";
  static constexpr std::string_view kEnvPrefix = "env.";
  static constexpr std::string_view kArgsPrefix = "args.";

  Settings() = default;
  explicit Settings(Json byName) : byName_(std::move(byName)) {}

  [[nodiscard]] const Json& json() const { return byName_; }
  [[nodiscard]] bool empty() const { return byName_.empty(); }
  void set(const std::string& name, Json value) { byName_[name] = std::move(value); }

  [[nodiscard]] std::optional<std::string> image() const {
    return unlessEmpty(textOf(byName_, kImage));
  }
  [[nodiscard]] Environment environment() const;
  /// By flag, without its dashes.
  [[nodiscard]] Json arguments() const;
  /// Equal for equal settings, and empty for none.
  [[nodiscard]] std::string key() const;
  [[nodiscard]] Settings withoutImage() const;
  /// `env.BATCH=64 image=a`, for people.
  [[nodiscard]] std::string describe() const;

 private:
  Json byName_ = Json::object();
};

/// Why the name cannot be set to the value, if it cannot.
std::optional<std::string> objectionToSetting(const std::string& name, const Json& value);

}  // namespace sweepd::tuning
