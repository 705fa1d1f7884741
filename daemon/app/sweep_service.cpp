#include "daemon/app/sweep_service.hpp"

#include <algorithm>

#include "api/commands/refusal.hpp"
#include "daemon/app/audit.hpp"
#include "daemon/intake/fetching.hpp"
#include "daemon/state/batches.hpp"
#include "recipes/changelog/printing.hpp"

namespace sweepd {
namespace {

/// As the rest of a sentence about the sweep.
std::optional<std::string> whyNotPublishable(const Sweep& sweep) {
  if (sweep.spec.request.isExperiment())
    return "is an experiment, whose results are never published";
  if (!sweep.is(SweepState::Succeeded)) {
    return fmt::format(
        "is {}, and only a sweep that succeeded is published; reuse it with `partial` to publish a "
        "part",
        sweep.status.state);
  }
  if (sweep.status.simulated) return "has simulated results, which are never published";
  if (sweep.spec.scope == SweepScope::AgentxFast) {
    return "is agentx-fast, a smoke test whose results are never published";
  }
  return std::nullopt;
}

}  // namespace

void SweepService::cancel(SweepId id, const Caller& caller) {
  writeAudited(
      state_, caller, {"cancel", fmt::format("sweep {}", id)}, [&](Transaction& transaction) {
        Sweep sweep = findOrRefuse(transaction.db(), id);
        if (sweep.is(SweepState::Cancelled)) return;
        if (!sweep.isActive()) {
          throw Refusal(Status::Conflict,
                        fmt::format("sweep {} has already ended as {}", id, sweep.status.state));
        }
        transaction.cancelSweep(sweep, "cancelled by " + caller.name);
      });
  finishCancellations(state_);
}

void SweepService::cancel(PointId id, const Caller& caller) {
  writeAudited(
      state_, caller, {"cancel", fmt::format("point {}", id)}, [&](Transaction& transaction) {
        Point point = findOrRefuse(transaction.db(), id);
        if (point.is(PointState::Cancelled)) return;
        if (!point.isUnfinished()) {
          throw Refusal(Status::Conflict,
                        fmt::format("point {} has already ended as {}", id, point.status.state));
        }
        transaction.cancelPoint(point, "cancelled by " + caller.name);
      });
}

void SweepService::retry(SweepId id, const Caller& caller) {
  intake_.retry(id, std::nullopt, caller);
}

void SweepService::retry(PointId id, const Caller& caller) {
  const SweepId sweep = state_.read([&](Database& db) { return findOrRefuse(db, id).sweep; });
  intake_.retry(sweep, id, caller);
}

void SweepService::publish(SweepId id, const Caller& caller) {
  writeAudited(state_, caller, {"publish", fmt::format("sweep {}", id)},
               [&](Transaction& transaction) {
                 Sweep sweep = findOrRefuse(transaction.db(), id);
                 if (const auto reason = whyNotPublishable(sweep)) {
                   throw Refusal(Status::Conflict, fmt::format("sweep {} {}", id, *reason));
                 }
                 transaction.publishSweep(sweep);
               });
}

void SweepService::setPriority(SweepId id, double priority, const Caller& caller) {
  writeAudited(state_, caller, {"priority", fmt::format("sweep {}", id), dump(priority)},
               [&](Transaction& transaction) { findOrRefuse(transaction.db(), id); });
  setPriorityInBatches(state_, id, priority);
  state_.wakeups().wake();
}

std::vector<RecipeSummary> SweepService::recipes(const std::optional<std::string>& ref) {
  const auto config = state_.config();
  const ParsedRevision parsed = intake_.planner().parse(
      *config,
      repositoryOf(*config).resolve(ref ? std::optional(freshRef(state_, *ref)) : std::nullopt));
  parsed.requireReadable();

  std::vector<RecipeSummary> summaries;
  for (const auto& recipe : parsed.catalog->recipes()) {
    const bool isServed = std::ranges::any_of(
        config->pools, [&](const Pool& pool) { return pool.serves(recipe.runner); });
    summaries.push_back({.key = recipe.key,
                         .model = recipe.model,
                         .framework = recipe.framework,
                         .precision = recipe.precision,
                         .runner = recipe.runner,
                         .isMultinode = recipe.multinode,
                         .isServed = isServed});
  }
  return summaries;
}

Json SweepService::changelogOf(const Sweep& sweep) {
  const SweepSpec& spec = sweep.spec;
  const std::string head = spec.commit.value_or(spec.revision);
  if (!spec.baseCommit) {
    const ChangelogEntry named{
        .keys = state_.read([&](Database& db) { return store::recipesOf(db, sweep.id); }),
        .description = {fmt::format("sweepd's sweep {}", sweep.id)},
        .evalsOnly = spec.scope == SweepScope::EvalsOnly};
    return printChangelogMetadata({named}, head, head, Rules::August2026);
  }
  const Repository repository = repositoryOf(*state_.config());
  const auto entries = changelogEntries(*repository.open(spec.baseCommit),
                                        *repository.open(spec.request.mergedHead().value_or(head)),
                                        std::nullopt, std::nullopt);
  return printChangelogMetadata(entries, *spec.baseCommit, head, Rules::August2026);
}

}  // namespace sweepd
