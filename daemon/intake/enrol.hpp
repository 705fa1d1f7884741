#pragma once

#include <set>

#include "daemon/intake/admission.hpp"
#include "daemon/intake/staged_sweep.hpp"
#include "daemon/state/transaction.hpp"

/// Stores new sweeps, and reopens old ones.
namespace sweepd {

/// How a new sweep follows the earlier ones of its pull request.
struct Succession {
  /// It takes over their identical results and running jobs.
  bool carriesOver = true;
  /// Running sweeps at a later commit, which a late request must leave alone.
  std::set<SweepId> newer;
  /// Has the points that the draft lacks, if the sweep is a large one.
  StagedSweep* staged = nullptr;
};

/// Stores the draft, and supersedes its pull request's running sweep.
Sweep enrol(Transaction& transaction, Draft& draft, const Succession& succession);

/// Marks a planned point as served by the result of `source`, which is a point of `sourceSweep`.
void reuseResult(Point& planned, const Point& source, const Sweep& sourceSweep,
                 const std::string& actor, const Strings& changedInputs);

/// What keeps the result of `source` from standing for a planned point of the same identity.
Strings objectionsToResult(Database& db, const Config& config, const Point& planned,
                           const Point& source);

enum class RetryScope { WholeSweep, OnePoint };

/// Queues again those of the sweep's points `ids` that ended without a result. Gives how many.
int64_t reopen(Transaction& transaction, Sweep sweep, const std::vector<PointId>& ids,
               RetryScope scope);

}  // namespace sweepd
