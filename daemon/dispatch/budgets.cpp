#include "daemon/dispatch/budgets.hpp"

#include "store/queries/usage.hpp"

namespace sweepd {

void enforceBudgets(Transaction& transaction) {
  for (auto& sweep : store::sweepsWithBudget(transaction.db())) {
    const GpuTime budget = sweep.spec.budget.value_or(GpuTime::max());
    transaction.isolated([&] {
      if (store::gpuTimeSoFar(transaction.db(), sweep, transaction.now()) < budget) return;
      transaction.cancelSweep(
          sweep, fmt::format("it has spent its budget of {:g} GPU-hours", inHours(budget)));
    });
  }
}

}  // namespace sweepd
