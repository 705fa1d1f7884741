#include "daemon/state/batches.hpp"

#include "store/queries/queue.hpp"

namespace sweepd {

void finishBatches(DaemonState& state) {
  while (state.read(store::partlyCancelledSweep) && !state.wakeups().isStopping()) {
    state.write([](Transaction& transaction) {
      if (const auto sweep = store::partlyCancelledSweep(transaction.db())) {
        transaction.cancelQueuedBatch(*sweep);
      }
    });
  }
  while (!state.wakeups().isStopping()) {
    const auto sweep = state.read(store::sweepWithPendingConsequences);
    if (!sweep) return;
    state.write([&](Transaction& transaction) { transaction.continueConsequences(*sweep); });
    state.wakeups().wake();
  }
}

void setPriorityInBatches(DaemonState& state, SweepId sweep, double priority) {
  std::optional last = PointId();
  while (last) {
    state.write([&, after = *last](Transaction& transaction) {
      last = transaction.setPriority(sweep, priority, after);
    });
  }
}

void discardStaged(DaemonState& state, SweepId sweep) {
  bool hasMore = true;
  while (hasMore) {
    state.write([&](Transaction& transaction) { hasMore = transaction.discardStagedBatch(sweep); });
  }
}

}  // namespace sweepd
