#pragma once

#include "api/commands.hpp"

/// Why a point waits, and for how long a sweep still will.
namespace sweepd::views {

struct Reason {
  std::string code;  ///< canary, preflight, import, back-off, paused, cluster-down, quarantine,
                     ///< pool-full, no-pool or slurm
  std::string text;
};

/// For a point that no longer waits, its stored reason and no code.
Reason reasonOf(const Point& point, const std::vector<Attempt>& attempts,
                const std::vector<PoolStatus>& pools);

/// The reason with the point's place in its pools' queue.
Json why(Database& db, const Point& point, const std::vector<PoolStatus>& pools);

/// From earlier durations of the same recipes; null where any unfinished point has none.
Json estimate(Database& db, const Sweep& sweep, const std::vector<PoolStatus>& pools);

}  // namespace sweepd::views
