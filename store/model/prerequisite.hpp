#pragma once

#include "recipes/row/arm.hpp"
#include "store/model/ids.hpp"

namespace sweepd {

/// Work that must succeed before an arm gets any GPU, or before a node gets any benchmark. Only the
/// latter is not on the login node.
class Prerequisite {
 public:
  enum class Kind { Preflight, ImageImport, StorageCheck, NodeCheck };

  explicit Prerequisite(std::string key) : key_(std::move(key)) {}
  static Prerequisite preflight(SweepId sweep, const Arm& arm) {
    return Prerequisite(fmt::format("preflight {} {}", sweep, arm.digest()));
  }
  static Prerequisite imageImport(SweepId sweep, const std::string& cluster,
                                  const std::string& imageFile, int64_t repeat = 0) {
    const std::string suffix = repeat > 0 ? fmt::format(" again {}", repeat) : "";
    return Prerequisite(fmt::format("import {} {} {}{}", sweep, cluster, imageFile, suffix));
  }
  /// Of all sweeps, after the attempt `slow` found the storage too slow for the model.
  static Prerequisite storageCheck(AttemptId slow, const std::string& model) {
    return Prerequisite(fmt::format("storage {} {}", slow, model));
  }
  static Prerequisite nodeCheck(const std::string& node) { return Prerequisite("node " + node); }

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] Kind kind() const {
    if (key_.starts_with("storage")) return Kind::StorageCheck;
    if (key_.starts_with("node")) return Kind::NodeCheck;
    return key_.starts_with("preflight") ? Kind::Preflight : Kind::ImageImport;
  }
  auto operator<=>(const Prerequisite&) const = default;

 private:
  std::string key_;
};

constexpr auto namesOf(Prerequisite::Kind /*tag*/) {
  using enum Prerequisite::Kind;
  return std::to_array<Named<Prerequisite::Kind>>({{Preflight, "preflight"},
                                                   {ImageImport, "import"},
                                                   {StorageCheck, "storage"},
                                                   {NodeCheck, "node"}});
}

}  // namespace sweepd
