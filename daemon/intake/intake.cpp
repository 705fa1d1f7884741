#include "daemon/intake/intake.hpp"

#include "api/commands/refusal.hpp"
#include "daemon/intake/confirmation.hpp"
#include "daemon/intake/earlier_failures.hpp"
#include "daemon/intake/fetching.hpp"
#include "daemon/intake/first_probes.hpp"
#include "daemon/intake/freezing.hpp"
#include "daemon/intake/recent_results.hpp"
#include "daemon/intake/reuse.hpp"
#include "daemon/intake/team_rules.hpp"
#include "daemon/state/batches.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

/// The running sweeps of the pull request whose commit comes after that of `sweep`.
std::set<SweepId> findNewerSweeps(DaemonState& state, const SweepSpec& sweep) {
  std::set<SweepId> newer;
  if (!sweep.pr || !sweep.commit) return newer;
  const Repository repository = repositoryOf(*state.config());
  const PullNumber pr = *sweep.pr;
  for (const auto& running :
       state.read([&](Database& db) { return store::activeSweepsOf(db, pr); })) {
    const auto& commit = running.spec.commit;
    if (commit && commit != sweep.commit && repository.isAncestor(*sweep.commit, *commit)) {
      newer.insert(running.id);
    }
  }
  return newer;
}

void warnOfSuperseding(DaemonState& state, Draft& draft, bool isDryRun) {
  const SweepSpec& sweep = draft.sweep.spec;
  if (!sweep.pr) return;
  const PullNumber pr = *sweep.pr;
  const auto newer = findNewerSweeps(state, sweep);
  for (const auto& running :
       state.read([&](Database& db) { return store::activeSweepsOf(db, pr); })) {
    if (newer.contains(running.id)) continue;
    draft.warnings.push_back(
        {.fatal = false,
         .key = "pr",
         .message =
             fmt::format("sweep {} of pull request {} is {}, and this one {} it", running.id, pr,
                         running.status.state, isDryRun ? "would supersede" : "supersedes")});
  }
}

/// Retention may have deleted the frozen copy.
void freezeAgain(DaemonState& state, const Sweep& sweep, const std::string& subject) {
  const auto config = state.config();
  if (isFrozen(*config, sweep.spec.revision)) return;
  const Repository repository = repositoryOf(*config);
  if (!sweep.spec.commit || !repository.has(*sweep.spec.commit)) {
    throw Refusal(Status::Conflict,
                  "the files of " + subject + " are no longer kept; submit a new sweep");
  }
  freeze(*config, state.disk(), *repository.open(sweep.spec.commit));
}

/// A pull request's new sweep cancels its running ones.
void requireRightToSupersede(Transaction& transaction, const SweepSpec& sweep,
                             const Succession& succession, const Caller& caller) {
  if (!sweep.pr) return;
  for (const auto& running : store::activeSweepsOf(transaction.db(), *sweep.pr)) {
    if (!succession.newer.contains(running.id))
      requireOwnTeam(running, caller, transaction.config(), "supersede");
  }
}

void refuseSpentBudget(const Sweep& sweep) {
  if (!sweep.spec.budget || sweep.status.gpuTime < *sweep.spec.budget ||
      sweep.is(SweepState::Succeeded))
    return;
  throw Refusal(Status::Conflict,
                fmt::format("sweep {} has spent its budget of {:g} GPU-hours; `sweepd submit "
                            "--if-changed` runs only what it lacks",
                            sweep.id, inHours(*sweep.spec.budget)));
}

/// The first holds all that failed, since one that stayed failed would skip its siblings again.
std::vector<std::vector<PointId>> batchesToRetry(DaemonState& state, SweepId sweep) {
  return state.read([&](Database& db) {
    std::vector<std::vector<PointId>> batches{store::pointsIn(db, sweep, PointState::Failed)};
    for (const PointState ended : {PointState::Skipped, PointState::Cancelled}) {
      for (const PointId point : store::pointsIn(db, sweep, ended)) {
        if (std::ssize(batches.back()) >= state.batchSize()) batches.emplace_back();
        batches.back().push_back(point);
      }
    }
    return batches;
  });
}

}  // namespace

Intake::Intake(DaemonState& state) : state_(state), planner_(state.log()) {
  discardAbandonedPoints();
}

void Intake::discardAbandonedPoints() {
  std::unique_lock noneIsStaging(staging_, std::try_to_lock);
  if (!noneIsStaging) return;
  const auto abandoned = state_.read(store::stagedSweeps);
  noneIsStaging.unlock();
  for (const SweepId sweep : abandoned) discardStaged(state_, sweep);
}

void Intake::freezeActiveSweepsAgain() {
  const std::scoped_lock turn(mutex_);
  for (const SweepState active : {SweepState::Queued, SweepState::Running}) {
    const auto sweeps =
        state_.read([&](Database& db) { return store::listSweeps(db, {.state = active}); });
    for (const auto& sweep : sweeps) {
      try {
        freezeAgain(state_, sweep, fmt::format("sweep {}", sweep.id));
      } catch (const std::runtime_error& error) {
        state_.log().warning(error.what(), {{"sweep", sweep.id}});
      }
    }
  }
}

Submitted Intake::submit(const Json& body, const Caller& caller) {
  SweepRequest request = parseSweepRequest(body);
  if (auto sweep = findRepeated(caller)) return {.sweep = std::move(*sweep)};
  requireAllowed(request.priority, caller, *state_.config());
  if (request.ref) request.ref = freshRef(state_, *request.ref);
  if (request.base) request.base = freshRef(state_, *request.base);
  if (request.base && caller.mergedHead) request.body.setMergedHead(*caller.mergedHead);

  const auto pullTurn = takeTurnOf(request.pr);
  const std::shared_lock staging(staging_);
  StagedSweep staged(state_, request.canary);
  Submitted submitted;
  try {
    submitted = planAndTake(request, caller, staged);
  } catch (const std::exception&) {
    staged.discard();
    throw;
  }
  staged.discard();
  finishBatches(state_);
  return submitted;
}

std::unique_lock<std::mutex> Intake::takeTurnOf(std::optional<PullNumber> pr) {
  if (!pr) return {};
  return std::unique_lock(pullTurns_.at(pr->number() % pullTurns_.size()));
}

Submitted Intake::planAndTake(const SweepRequest& request, const Caller& caller,
                              StagedSweep& staged) {
  const auto config = state_.config();
  const TeamName team = teamOf(caller, *config);
  // A search moves its first probes after all are planned.
  const bool mayBeStaged = !request.isDryRun && !request.experiment.search;
  Overflow overflow = mayBeStaged ? staged.overflow() : Overflow{};
  overflow.take = [&, stage = overflow.take](std::vector<Point> points) {
    fitToTeam(points, team, *config);
    stage(std::move(points));
  };
  PlannedSweep planned = planner_.plan(*config, request, overflow);
  Draft& draft = planned.draft;
  draft.sweep.spec.team = team;
  fitToTeam(draft.points, team, *config);
  staged.complete(draft);
  state_.read([&](Database& db) {
    if (request.experiment.search) chooseFirstProbes(db, draft);
    if (staged.hasPoints()) staged.returnToDraft(db, store::failedDigests(db), draft);
    recallFailures(db, draft);
    return true;
  });
  warnOfSuperseding(state_, draft, request.isDryRun);
  const auto reuseIfUnchanged = [&](Database& db) {
    if (!request.maxAge) return true;
    const Time since = state_.now() - *request.maxAge;
    if (staged.hasPoints()) staged.returnToDraft(db, store::digestsMeasuredSince(db, since), draft);
    reuseRecentResults(db, *config, draft, since);
    return true;
  };
  if (request.isDryRun) {
    state_.read(reuseIfUnchanged);

    return {std::move(draft.sweep), std::move(draft.points), draft.warningTexts()};
  }

  const std::scoped_lock turn(mutex_);
  // A repeat may have overtaken this request while it was planned.
  if (auto sweep = findRepeated(caller)) return {.sweep = std::move(*sweep)};
  draft.sweep.spec.actor = caller.name;
  state_.read(reuseIfUnchanged);
  const Succession succession{.carriesOver = !request.fresh,
                              .staged = staged.hasPoints() ? &staged : nullptr};
  return {.sweep = take(planned, caller, succession), .warnings = draft.warningTexts()};
}

ReuseRequest Intake::readReuse(const Json& body) {
  try {
    return parseReuseRequest(body);
  } catch (const Refusal&) {
    countReuse(ReuseOutcome::Refused);
    throw;
  }
}

Sweep Intake::reuse(const Json& body, const Caller& caller) {
  Sweep sweep;
  try {
    ReuseRequest request = parseReuseRequest(body);
    const auto pullTurn = takeTurnOf(request.pr);
    const std::scoped_lock turn(mutex_);
    request.ref = freshRef(state_, request.ref);
    Caller speaker = caller;
    if (!speaker.baseCommit) speaker.baseCommit = freshRef(state_, state_.config()->api.baseBranch);
    if (!request.actor.empty()) speaker.speakFor(request.actor);
    auto outcome = planReuse(state_, planner_, request, speaker);
    if (auto* planned = std::get_if<PlannedSweep>(&outcome)) {
      requireAllowed(std::nullopt, speaker, *state_.config());
      fitToTeam(planned->draft.points, teamOf(speaker, *state_.config()), *state_.config());
      const auto repeated = findRepeated(speaker);
      sweep = repeated ? *repeated : take(*planned, speaker, {});
    } else {
      sweep = std::get<Sweep>(std::move(outcome));
    }
  } catch (const StoreError&) {
    throw;
  } catch (const std::runtime_error&) {
    countReuse(ReuseOutcome::Refused);
    throw;
  }
  countReuse(ReuseOutcome::Reused);
  return sweep;
}

void Intake::retry(SweepId id, std::optional<PointId> point, const Caller& caller) {
  const std::scoped_lock turn(mutex_);
  const std::string subject = point ? fmt::format("point {}", *point) : fmt::format("sweep {}", id);
  const Sweep sweep = state_.read([&](Database& db) { return findOrRefuse(db, id); });
  requireOwnTeam(sweep, caller, *state_.config(), "retry");
  refuseSpentBudget(sweep);
  if (const auto successor = sweep.status.supersededBy) {
    throw Refusal(Status::Conflict,
                  fmt::format("sweep {} was superseded; retry sweep {} instead", id, *successor));
  }
  if (!sweep.is(SweepState::Succeeded)) freezeAgain(state_, sweep, subject);

  finishBatches(state_);

  const auto batches =
      point ? std::vector<std::vector<PointId>>{{*point}} : batchesToRetry(state_, id);
  const RetryScope scope = point ? RetryScope::OnePoint : RetryScope::WholeSweep;
  state_.write([&](Transaction& transaction) {
    if (reopen(transaction, transaction.db().get(id), batches.front(), scope) == 0) {
      throw Refusal(Status::Conflict,
                    fmt::format("{} has nothing to retry: {} has a result or is still under way",
                                subject, point ? "it" : "every point"));
    }
    transaction.access().audit(caller.nameInAudit(), "retry", subject);
  });
  for (size_t i = 1; i < batches.size(); ++i) {
    state_.write([&](Transaction& transaction) {
      const Sweep current = transaction.db().get(id);
      if (!current.is(SweepState::Cancelled)) reopen(transaction, current, batches[i], scope);
    });
  }
  state_.wakeups().wake();
}

std::set<SweepId> Intake::confirm(const ExtraRuns& wanted, const Caller& caller) {
  const std::scoped_lock turn(mutex_);
  Confirmations planned = state_.read([&](Database& db) { return planConfirmations(db, wanted); });
  for (const auto& [original, draft] : planned.drafts)
    freezeAgain(state_, draft.sweep, fmt::format("sweep {}", original));

  std::set<SweepId> sweeps = planned.underWay;
  state_.write([&](Transaction& transaction) {
    for (auto& [original, draft] : planned.drafts) {
      requireAllowed(std::nullopt, caller, transaction.config());
      draft.sweep.spec.actor = caller.name;
      draft.sweep.spec.team = teamOf(caller, transaction.config());
      fitToTeam(draft.points, draft.sweep.spec.team, transaction.config());
      const SweepId id = enrol(transaction, draft, {}).id;
      // The pools may have changed since the first runs.
      for (auto& point : store::listPoints(transaction.db(), {.sweep = id}))
        transaction.rerouteOrFail(point);
      transaction.access().audit(caller.nameInAudit(), "confirm",
                                 fmt::format("sweep {}", original));
      sweeps.insert(id);
    }
  });
  state_.wakeups().wake();
  return sweeps;
}

void Intake::runExclusively(const std::function<void()>& action) {
  const std::scoped_lock turn(mutex_);
  action();
}

std::optional<Sweep> Intake::findRepeated(const Caller& caller) {
  if (!caller.requestKey) return std::nullopt;
  const std::string& key = *caller.requestKey;
  return state_.read([&](Database& db) { return store::sweepByRequestKey(db, key); });
}

Sweep Intake::take(PlannedSweep& planned, const Caller& caller, Succession succession) {
  freeze(*state_.config(), state_.disk(), *planned.revision);
  Draft& draft = planned.draft;
  draft.sweep.spec.actor = caller.name;
  draft.sweep.spec.team = teamOf(caller, *state_.config());
  draft.sweep.spec.requestKey = caller.requestKey;
  draft.sweep.status.followUp = caller.followUp;
  if (!caller.isAtHead) succession.newer = findNewerSweeps(state_, draft.sweep.spec);

  Sweep sweep;
  state_.write([&](Transaction& transaction) {
    requireRightToSupersede(transaction, draft.sweep.spec, succession, caller);
    sweep = enrol(transaction, draft, succession);
    transaction.access().audit(caller.nameInAudit(), sweep.spec.reuseKey ? "reuse" : "submit",
                               fmt::format("sweep {}", sweep.id), sweep.spec.commit.value_or(""));
  });
  state_.wakeups().wake();
  return sweep;
}

void Intake::countReuse(ReuseOutcome outcome) {
  state_.write([&](Transaction& transaction) { transaction.fleet().countReuseRequest(outcome); });
}

}  // namespace sweepd
