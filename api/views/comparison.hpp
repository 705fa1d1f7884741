#pragma once

#include "api/views/results.hpp"
#include "store/model/sweep.hpp"

namespace sweepd::views {

/// A fall of more than this share is a regression.
inline constexpr double kDefaultThreshold = 0.05;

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
};

/// It has at least one of its two results.
struct ComparedPoint {
  std::optional<PointResult> current;
  std::optional<PointResult> baseline;
  Verdict verdict = Verdict::Unchanged;
  std::vector<ComparedMeasure> measures;

  [[nodiscard]] const PointResult& either() const;
};

struct Comparison {
  SweepId sweep;
  std::vector<SweepId> baselines;
  double threshold = kDefaultThreshold;
  bool isSimulated = false;
  std::vector<ComparedPoint> points;

  [[nodiscard]] int64_t count(Verdict verdict) const;
};

/// Pairs the results of the same points. Pure.
std::vector<ComparedPoint> compareResults(std::vector<PointResult> current,
                                          std::vector<PointResult> baseline, double threshold);

/// Against the sweep `with`, or else against each recipe's last published results.
Comparison compareSweep(Database& db, const Sweep& sweep, std::optional<SweepId> with,
                        double threshold);

Json comparison(const Comparison& comparison);

}  // namespace sweepd::views
