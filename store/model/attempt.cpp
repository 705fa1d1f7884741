#include "store/model/attempt.hpp"

namespace sweepd {

std::vector<TimedPhase> timePhases(const std::vector<PhaseStart>& phases, Time end) {
  std::vector<TimedPhase> timed;
  for (size_t i = 0; i < phases.size(); ++i) {
    const Time until = i + 1 < phases.size() ? phases[i + 1].at : end;
    timed.push_back({phases[i].name, phases[i].at, elapsed(phases[i].at, until)});
  }
  return timed;
}

}  // namespace sweepd
