#include "daemon/dispatch/budgets.hpp"

#include "store/queries/attempts.hpp"
#include "store/queries/usage.hpp"

namespace sweepd {
namespace {

bool hasSpentBudget(Transaction& transaction, const Sweep& sweep) {
  return sweep.spec.budget &&
         store::gpuTimeSoFar(transaction.db(), sweep, transaction.now()) >= *sweep.spec.budget;
}

}  // namespace

void enforceBudgets(Transaction& transaction) {
  Database& db = transaction.db();
  for (auto& sweep : store::sweepsWithBudget(db)) {
    transaction.isolated([&] {
      if (!hasSpentBudget(transaction, sweep)) return;
      const double hours = inHours(sweep.spec.budget.value_or(0s));
      transaction.cancelSweep(sweep,
                              fmt::format("it has spent its budget of {:g} GPU-hours", hours));
    });
  }
  for (auto& attempt : store::heldAttempts(db)) {
    transaction.isolated([&] {
      if (hasSpentBudget(transaction, db.get(attempt.spec.sweep))) transaction.endHold(attempt);
    });
  }
}

}  // namespace sweepd
