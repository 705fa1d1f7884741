#pragma once

#include "api/commands/sweeps.hpp"
#include "api/views/pairing.hpp"
#include "recipes/tuning/findings.hpp"
#include "store/model/sweep.hpp"

namespace sweepd::views {

enum class Verdict { Regressed, Improved, Unchanged, New, Missing };

constexpr auto namesOf(Verdict /*tag*/) {
  using enum Verdict;
  return std::to_array<Named<Verdict>>({{Regressed, "regressed"},
                                        {Improved, "improved"},
                                        {Unchanged, "unchanged"},
                                        {New, "new"},
                                        {Missing, "missing"}});
}

struct ComparedMeasure {
  std::string name;
  std::optional<double> value;
  std::optional<double> baseline;
  std::optional<double> change;  ///< as a share of the baseline
  tuning::Estimate estimate;
};

struct ComparedPoint : ResultPair {
  /// Those that decide the verdict. TTFT is too noisy to be one.
  std::vector<ComparedMeasure> measures;
  ComparedMeasure ttft;
  size_t historyRuns = 0;
  tuning::Finding finding = tuning::Finding::Undecided;
  Verdict verdict = Verdict::Unchanged;

  /// The one that the finding rests on.
  [[nodiscard]] const ComparedMeasure& decidingMeasure() const;
  /// More runs could decide it.
  [[nodiscard]] bool isOpen() const;
};

struct Comparison {
  SweepId sweep;
  std::vector<SweepId> baselines;
  double threshold = tuning::kDefaultThreshold;
  bool isSimulated = false;
  std::vector<ComparedPoint> points;

  [[nodiscard]] int64_t count(Verdict verdict) const;
  /// Sentences on how far its verdicts can be trusted.
  [[nodiscard]] Strings notes() const;
  /// What each side of the open points needs for its next look.
  [[nodiscard]] ExtraRuns runsToConfirm() const;
};

/// Against the sweep `with`, or else against each recipe's last published results.
Comparison compareSweep(Database& db, const Sweep& sweep, std::optional<SweepId> with,
                        double threshold);

}  // namespace sweepd::views
