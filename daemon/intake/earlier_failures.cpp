#include "daemon/intake/earlier_failures.hpp"

#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

constexpr int64_t kMostRecalledByName = 10;

}  // namespace

void recallFailures(Database& db, Draft& draft) {
  int64_t count = 0;
  for (auto& point : draft.points) {
    // Points that share a server start together, and a search chooses its own order.
    const bool hasOwnOrder = point.spec.plan.sharesServer || point.spec.plan.search;
    const auto failed = hasOwnOrder ? std::nullopt : store::lastFailed(db, point.spec.digest);
    if (!failed) continue;
    const EarlierFailure earlier{failed->sweep, failed->status.cause.value_or(Cause::Unknown),
                                 failed->status.wasReady};
    point.spec.plan.earlierFailure = earlier;
    if (++count > kMostRecalledByName) continue;
    draft.warnings.push_back(
        {.fatal = false,
         .key = point.spec.key,
         .message = fmt::format("{} at concurrency {} failed with {} in sweep {}, and nothing of "
                                "it has changed, so it goes first and alone in its arm",
                                point.spec.row.describeTopology(), point.spec.conc, earlier.cause,
                                earlier.sweep)});
  }
  if (count <= kMostRecalledByName) return;
  draft.warnings.push_back({.fatal = false,
                            .message = fmt::format("{} more points failed in earlier sweeps",
                                                   count - kMostRecalledByName)});
}

}  // namespace sweepd
