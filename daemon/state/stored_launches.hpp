#pragma once

#include <map>
#include <optional>
#include <string>

#include "recipes/launch/launch.hpp"
#include "store/model/point.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd {

struct StoredLaunch {
  std::optional<Launch> launch;
  std::string error;  ///< why there is none, as a point's reason
};

/// Reads each launch that sweeps have stored once.
class StoredLaunches {
 public:
  explicit StoredLaunches(Database& db) : db_(db) {}

  /// The reference lasts as long as this object.
  const StoredLaunch& of(const Point& point);

 private:
  Database& db_;
  std::map<std::string, StoredLaunch> byDigest_;
};

}  // namespace sweepd
