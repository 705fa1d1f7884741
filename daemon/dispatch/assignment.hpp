#pragma once

#include <optional>
#include <string>

#include "daemon/config/config.hpp"
#include "store/model/sweep.hpp"

namespace sweepd {

/// What dispatch chose for one attempt.
struct Assignment {
  const Config& config;
  const Pool& pool;
  const Sweep& sweep;
  const Launch& launch;
  std::string token;
  std::optional<std::string> runnerName;  ///< leased to a launcher
  Strings excludedNodes;
  std::optional<Duration> timeByHistory;
  std::optional<Duration> hold;  ///< of its allocation, should it fail

  [[nodiscard]] const Cluster& cluster() const { return *config.cluster(pool.cluster); }
  /// Null for a sweep that has none.
  [[nodiscard]] const Team* team() const { return config.team(sweep.spec.team); }
};

}  // namespace sweepd
