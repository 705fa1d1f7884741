#include "daemon/app/sweep_service.hpp"

#include <algorithm>

#include "api/commands/refusal.hpp"
#include "daemon/app/audit.hpp"
#include "daemon/intake/fetching.hpp"
#include "daemon/intake/team_rules.hpp"
#include "daemon/state/batches.hpp"
#include "recipes/changelog/printing.hpp"
#include "store/queries/attempts.hpp"

namespace sweepd {
namespace {

/// As the rest of a sentence about the sweep.
std::optional<std::string> whyNotPublishable(const Sweep& sweep) {
  if (sweep.spec.request.isExperiment())
    return "is an experiment, whose results are never published";
  if (!sweep.is(SweepState::Succeeded)) {
    return fmt::format(
        "is {}, and only a sweep that succeeded is published; to publish a part, make a partial "
        "reuse of it",
        sweep.status.state);
  }
  if (sweep.status.simulated) return "has simulated results, which are never published";
  if (sweep.spec.scope == SweepScope::AgentxFast) {
    return "is agentx-fast, a smoke test whose results are never published";
  }
  return std::nullopt;
}

Attempt heldAttemptOf(Database& db, PointId id, const Caller& caller, const Config& config) {
  const Sweep sweep = db.get(findOrRefuse(db, id).sweep);
  requireOwnTeam(sweep, caller, config, "debug");
  for (const auto& attempt : store::attemptsOf(db, id)) {
    if (attempt.isHeld()) return attempt;
  }
  std::string reason = "its sweep was submitted without `--hold`";
  if (sweep.spec.hold) {
    reason = store::hasUsedHold(db, sweep.id)
                 ? "its sweep's one hold has ended, or is another point's"
                 : "no job of its sweep has failed on a node";
  }
  throw Refusal(Status::Conflict, fmt::format("point {} of sweep {} has no held allocation: {}", id,
                                              sweep.id, reason));
}

}  // namespace

void SweepService::cancel(SweepId id, const Caller& caller) {
  writeAudited(
      state_, caller, {"cancel", fmt::format("sweep {}", id)}, [&](Transaction& transaction) {
        Sweep sweep = findOrRefuse(transaction.db(), id);
        requireOwnTeam(sweep, caller, transaction.config(), "cancel");
        if (sweep.is(SweepState::Cancelled)) return;
        if (!sweep.isActive()) {
          throw Refusal(Status::Conflict,
                        fmt::format("sweep {} has already ended as {}", id, sweep.status.state));
        }
        transaction.cancelSweep(sweep, "cancelled by " + caller.name);
      });
  finishBatches(state_);
}

void SweepService::cancel(PointId id, const Caller& caller) {
  writeAudited(
      state_, caller, {"cancel", fmt::format("point {}", id)}, [&](Transaction& transaction) {
        Point point = findOrRefuse(transaction.db(), id);
        requireOwnTeam(transaction.db().get(point.sweep), caller, transaction.config(), "cancel");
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

HeldAllocation SweepService::heldAllocationOf(PointId id, const Caller& caller) {
  const auto config = state_.config();
  const Attempt attempt =
      state_.read([&](Database& db) { return heldAttemptOf(db, id, caller, *config); });
  const Cluster* cluster = config->cluster(attempt.spec.cluster);
  if (cluster == nullptr) throw Refusal(Status::Conflict, "its cluster is no longer configured");
  const AttemptFolder folder(fs::path(cluster->workDir) / "attempts" / attempt.spec.token);
  return {attempt.id, attempt.status.heldUntil, cluster->ssh, cluster->sshOptions,
          folder.shellScript()};
}

void SweepService::endHold(PointId id, const Caller& caller) {
  writeAudited(
      state_, caller, {"end-hold", fmt::format("point {}", id)}, [&](Transaction& transaction) {
        Attempt attempt = heldAttemptOf(transaction.db(), id, caller, transaction.config());
        transaction.endHold(attempt);
      });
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
