#include "daemon/intake/intake.hpp"

#include "daemon/intake/enrol.hpp"
#include "store/access.hpp"
#include "store/sweeps.hpp"

namespace sweepd {

Commands::Submitted Intake::submit(const Json& body, const Caller& caller) {
  const SweepRequest request = parseSweepRequest(body);
  const auto repeated = [&] {
    return engine.readers.read(
        [&](Database& db) { return store::sweepByRequestKey(db, caller.requestKey); });
  };
  if (auto sweep = repeated()) return {std::move(*sweep)};
  Planned planned = planner.plan(*engine.config(), body);
  Draft& draft = planned.draft;
  if (request.dryRun) {
    return {std::move(draft.sweep), std::move(draft.points), std::move(draft.warnings)};
  }
  const std::scoped_lock turn(mutex);
  if (auto sweep = repeated()) return {std::move(*sweep)};
  return {take(planned, caller, !request.fresh), {}, draft.warnings};
}

Sweep Intake::take(Planned& planned, const Caller& caller, bool carries) {
  const auto config = engine.config();
  Sweep sweep = planned.draft.sweep;
  if (auto repeated = engine.readers.read(
          [&](Database& db) { return store::sweepByRequestKey(db, caller.requestKey); })) {
    return *repeated;
  }
  freeze(*config, *planned.revision);
  Succession succession{carries};
  for (const auto& running :
       engine.readers.read([&](Database& db) { return store::activeSweeps(db, sweep.pr); })) {
    if (!caller.atHead && running.commit != sweep.commit &&
        repositoryOf(*config).isAncestor(sweep.commit, running.commit)) {
      succession.newer.insert(running.id);
    }
  }
  std::tie(planned.draft.sweep.actor, planned.draft.sweep.requestKey, planned.draft.sweep.notify) =
      std::tie(caller.name, caller.requestKey, caller.notify);
  engine.write([&](Ledger& ledger) {
    sweep = enrol(ledger, planned.draft, succession);
    store::audit(ledger.db,
                 {0, ledger.now, caller.audited(), sweep.reuseKey.empty() ? "submit" : "reuse",
                  "sweep " + std::to_string(sweep.id), sweep.commit});
  });
  engine.wake();
  return sweep;
}

void Intake::retry(int64_t sweepId, int64_t pointId, const Caller& caller) {
  const std::scoped_lock turn(mutex);
  const auto config = engine.config();
  const auto sweep =
      engine.readers.read([&](Database& db) { return findOrRefuse<Sweep>(db, sweepId); });
  const std::string name =
      pointId > 0 ? "point " + std::to_string(pointId) : "sweep " + std::to_string(sweepId);
  if (sweep.supersededBy > 0) {
    throw Refusal(409, "sweep " + std::to_string(sweepId) + " was superseded; retry sweep " +
                           std::to_string(sweep.supersededBy) + " instead");
  }
  if (sweep.state != state::kSucceeded &&
      !fs::is_directory(revisionsFolder(*config) / sweep.revision)) {
    if (sweep.commit.empty() || !repositoryOf(*config).has(sweep.commit)) {
      throw Refusal(409, "the files of " + name + " are no longer kept; submit a new sweep");
    }
    freeze(*config, *repositoryOf(*config).open(sweep.commit));
  }
  engine.write([&](Ledger& ledger) {
    if (reopen(ledger, ledger.db.get<Sweep>(sweepId), pointId) == 0) {
      throw Refusal(409, name + " has nothing to retry: " + (pointId > 0 ? "it" : "every point") +
                             " has a result or is still under way");
    }
    relane(ledger);
    store::audit(ledger.db, {0, ledger.now, caller.audited(), "retry", name, ""});
  });
  engine.wake();
}

}  // namespace sweepd
