#pragma once

#include "recipes/row/arm.hpp"
#include "store/model/ids.hpp"

namespace sweepd {

/// Work on a login node that must succeed before an arm gets any GPU.
class Prerequisite {
 public:
  enum class Kind { Preflight, ImageImport };

  explicit Prerequisite(std::string key) : key_(std::move(key)) {}
  static Prerequisite preflight(SweepId sweep, const Arm& arm) {
    return Prerequisite(fmt::format("preflight {} {}", sweep, arm.digest()));
  }
  static Prerequisite imageImport(SweepId sweep, const std::string& cluster,
                                  const std::string& imageFile, int64_t repeat = 0) {
    const std::string suffix = repeat > 0 ? fmt::format(" again {}", repeat) : "";
    return Prerequisite(fmt::format("import {} {} {}{}", sweep, cluster, imageFile, suffix));
  }

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] Kind kind() const {
    return key_.starts_with("preflight") ? Kind::Preflight : Kind::ImageImport;
  }
  auto operator<=>(const Prerequisite&) const = default;

 private:
  std::string key_;
};

constexpr auto namesOf(Prerequisite::Kind /*tag*/) {
  using enum Prerequisite::Kind;
  return std::to_array<Named<Prerequisite::Kind>>(
      {{Preflight, "preflight"}, {ImageImport, "import"}});
}

}  // namespace sweepd
