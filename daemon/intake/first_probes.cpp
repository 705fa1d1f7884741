#include "daemon/intake/first_probes.hpp"

#include "daemon/policy/probes.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/probes.hpp"
#include "store/queries/runs.hpp"

namespace sweepd {
namespace {

std::optional<int64_t> guessFromHistory(Database& db, const Arm& arm,
                                        const std::vector<tuning::Target>& targets) {
  constexpr int64_t kRunsToGuessFrom = 40;
  std::vector<tuning::Probe> earlier;
  for (const Slot run : store::runsOfArm(db, arm, kRunsToGuessFrom)) {
    for (const auto& measurement : store::resultIn(db, run)) {
      const auto isMet = tuning::meetsAll(measurement, targets);
      const auto conc = measurement.concurrency();
      if (isMet && conc)
        earlier.push_back(
            {*conc, *isMet ? tuning::ProbeOutcome::Met : tuning::ProbeOutcome::Missed});
    }
  }
  return tuning::guessFrom(earlier);
}

}  // namespace

void chooseFirstProbes(Database& db, Draft& draft) {
  for (auto& sample : std::exchange(draft.points, {})) {
    tuning::SearchPlan& plan = sample.spec.plan.search.value();
    plan.guess = guessFromHistory(db, sample.spec.arm, plan.targets);
    const auto identity = draft.blobs.at(sample.spec.identity).get<Identity>();
    for (const int64_t conc : tuning::advanceSearch(plan, {}, store::paceOf(sample)).next) {
      draft.points.push_back(probeAt(sample, identity, conc));
    }
  }
}

}  // namespace sweepd
