#pragma once

#include "recipes/tuning/targets.hpp"

namespace sweepd::tuning {

/// What is asked of one arm: its highest concurrency that meets the targets.
struct SearchPlan {
  std::vector<Target> targets;
  int64_t lowest = 1;
  int64_t highest = 1;
  std::optional<int64_t> guess;  ///< from earlier results

  static void fields(auto& self, auto&& field) {
    field("targets", self.targets);
    field("lowest", self.lowest);
    field("highest", self.highest);
    field("guess", self.guess);
  }
};

enum class ProbeOutcome {
  Pending,
  Met,
  Missed,
  /// It ran out of memory, which another run would repeat.
  Overloaded,
  /// It gave no answer, for a reason that says nothing of the target.
  Failed,
  Cancelled,
};

constexpr auto namesOf(ProbeOutcome /*tag*/) {
  using enum ProbeOutcome;
  return std::to_array<Named<ProbeOutcome>>({{Pending, "pending"},
                                             {Met, "met"},
                                             {Missed, "missed"},
                                             {Overloaded, "out-of-memory"},
                                             {Failed, "failed"},
                                             {Cancelled, "cancelled"}});
}

/// One run of a search.
struct Probe {
  int64_t conc = 0;
  ProbeOutcome outcome = ProbeOutcome::Pending;
};

enum class SearchStop { Converged, NonePasses, NoneFails, Budget, Failed, Cancelled };

constexpr auto namesOf(SearchStop /*tag*/) {
  using enum SearchStop;
  return std::to_array<Named<SearchStop>>({{Converged, "converged"},
                                           {NonePasses, "none-passes"},
                                           {NoneFails, "none-fails"},
                                           {Budget, "budget"},
                                           {Failed, "failed"},
                                           {Cancelled, "cancelled"}});
}

struct Bracket {
  std::optional<int64_t> met;     ///< the highest concurrency at which most runs met the targets
  std::optional<int64_t> missed;  ///< the lowest above that at which most did not
};

struct SearchState {
  Bracket bracket;
  std::vector<int64_t> next;  ///< to run now, ascending
  std::optional<SearchStop> stop;
};

enum class Pace {
  OneAtATime,
  /// Where one server serves several runs, its start costs more than a run that was not needed.
  SeveralAtOnce,
};

/// It follows from the probes alone, so a search needs no other state to survive a restart.
SearchState advanceSearch(const SearchPlan& plan, const std::vector<Probe>& probes, Pace pace);

/// Where to begin, if earlier runs lie on both sides of the answer.
std::optional<int64_t> guessFrom(const std::vector<Probe>& earlier);

}  // namespace sweepd::tuning
