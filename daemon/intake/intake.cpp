#include "daemon/intake/intake.hpp"

#include "api/commands/refusal.hpp"
#include "daemon/intake/freezing.hpp"
#include "daemon/intake/reuse.hpp"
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

/// Retention may have deleted the frozen copy.
void freezeAgain(const Config& config, const Sweep& sweep, const std::string& subject) {
  if (isFrozen(config, sweep.spec.revision)) return;
  const Repository repository = repositoryOf(config);
  if (!sweep.spec.commit || !repository.has(*sweep.spec.commit)) {
    throw Refusal(Status::Conflict,
                  "the files of " + subject + " are no longer kept; submit a new sweep");
  }
  freeze(config, *repository.open(sweep.spec.commit));
}

}  // namespace

Submitted Intake::submit(const Json& body, const Caller& caller) {
  const SweepRequest request = parseSweepRequest(body);
  if (auto sweep = findRepeated(caller)) return {.sweep = std::move(*sweep)};

  PlannedSweep planned = planner_.plan(*state_.config(), request);
  Draft& draft = planned.draft;
  if (request.isDryRun) {
    return {std::move(draft.sweep), std::move(draft.points), draft.warningTexts()};
  }

  const std::scoped_lock turn(mutex_);
  // A repeat may have overtaken this request while it was planned.
  if (auto sweep = findRepeated(caller)) return {.sweep = std::move(*sweep)};
  return {.sweep = take(planned, caller, !request.fresh), .warnings = draft.warningTexts()};
}

Sweep Intake::reuse(const Json& body, const Caller& caller) {
  const std::scoped_lock turn(mutex_);
  Sweep sweep;
  try {
    const ReuseRequest request = parseReuseRequest(body);
    Caller speaker = caller;
    if (!request.actor.empty()) speaker.speakFor(request.actor);
    auto outcome = planReuse(state_, planner_, request, speaker);
    if (auto* planned = std::get_if<PlannedSweep>(&outcome)) {
      const auto repeated = findRepeated(speaker);
      sweep = repeated ? *repeated : take(*planned, speaker, true);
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
  if (const auto successor = sweep.status.supersededBy) {
    throw Refusal(Status::Conflict,
                  fmt::format("sweep {} was superseded; retry sweep {} instead", id, *successor));
  }
  if (!sweep.is(SweepState::Succeeded)) freezeAgain(*state_.config(), sweep, subject);

  state_.write([&](Transaction& transaction) {
    Database& db = transaction.db();
    auto points = point ? std::vector{db.get(*point)} : store::listPoints(db, {.sweep = id});
    if (reopen(transaction, db.get(id), std::move(points),
               point ? RetryScope::OnePoint : RetryScope::WholeSweep) == 0) {
      throw Refusal(Status::Conflict,
                    fmt::format("{} has nothing to retry: {} has a result or is still under way",
                                subject, point ? "it" : "every point"));
    }
    transaction.access().audit(caller.nameInAudit(), "retry", subject);
  });
  state_.wakeups().wake();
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

Sweep Intake::take(PlannedSweep& planned, const Caller& caller, bool carriesOver) {
  freeze(*state_.config(), *planned.revision);
  Draft& draft = planned.draft;
  draft.sweep.spec.actor = caller.name;
  draft.sweep.spec.requestKey = caller.requestKey;
  draft.sweep.status.followUp = caller.followUp;
  Succession succession{.carriesOver = carriesOver};
  if (!caller.isAtHead) succession.newer = findNewerSweeps(state_, draft.sweep.spec);

  Sweep sweep;
  state_.write([&](Transaction& transaction) {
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
