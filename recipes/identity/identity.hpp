#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/catalog/matrix_row.hpp"
#include "recipes/hash/sha256.hpp"
#include "recipes/launch/launch.hpp"

namespace sweepd {

inline constexpr int kIdentityVersion = 1;

/// Path to content hash.
using Manifest = std::map<std::string, std::string>;

/// All that can change a measurement apart from the row, by component, so that a difference can be
/// named. Hardware is left to the attempt, since a label may be served by several pools.
struct Identity {
  int version = kIdentityVersion;
  PointKind kind = PointKind::Throughput;
  Json launch;        ///< its commands and environment
  Environment flags;  ///< what labels add to the environment, and an experiment's settings
  double acceptance = 0;
  bool shareServer = false;
  std::string inputs;  ///< the digest of the launch's manifest
  Manifest recipeFiles;

  static void fields(auto& self, auto&& field) {
    field("version", self.version);
    field("kind", self.kind);
    field("launch", self.launch);
    field("flags", self.flags);
    field("acceptance", self.acceptance);
    field("share-server", self.shareServer);
    field("inputs", self.inputs);
    field("recipe-files", self.recipeFiles);
  }
};

/// Digests one identity with any number of rows.
class IdentityHasher {
 public:
  explicit IdentityHasher(const Identity& identity);

  /// Equal for two points only when one's result may stand for the other's.
  [[nodiscard]] std::string digestWith(const std::string& measurementKey) const {
    return sha256(beforeRow_ + measurementKey + afterRow_);
  }

 private:
  std::string beforeRow_;
  std::string afterRow_;
};

/// The caller adds `flags`, `acceptance` and `inputs`.
Identity identityOf(const Catalog& catalog, const MatrixRow& entry, const Launch& launch);

/// The files that a launch's results depend on, whatever the row.
Manifest launchInputs(const Catalog& catalog, const Launch& launch);
bool namesAnyFile(const Catalog& catalog, const std::string& pattern);

/// The dotted paths at which two values differ.
Strings differingPaths(const Json& a, const Json& b);
Strings differingFiles(const Manifest& a, const Manifest& b);
/// As dotted paths, leaving out the files.
Strings differingSettings(Identity a, Identity b);

}  // namespace sweepd
