#pragma once

#include "recipes/base/wire.hpp"
#include "recipes/results/measurement.hpp"

namespace sweepd::tuning {

enum class Bound { Max, Min };

constexpr auto namesOf(Bound /*tag*/) {
  return std::to_array<Named<Bound>>({{Bound::Max, "max"}, {Bound::Min, "min"}});
}

/// A limit on one figure of a result row, in that row's units.
struct Target {
  std::string metric;
  Bound bound = Bound::Max;
  double limit = 0;

  [[nodiscard]] bool isMetBy(double value) const {
    return bound == Bound::Max ? value <= limit : value >= limit;
  }

  static void fields(auto& self, auto&& field) {
    field("metric", self.metric);
    field("bound", self.bound);
    field("limit", self.limit);
  }
};

/// The figures that get worse as concurrency rises, which a search relies on.
const Strings& targetMetrics();
/// The one bound that a rising concurrency can break.
Bound boundOf(const std::string& metric);

/// Nothing when the result lacks one of the figures.
std::optional<bool> meetsAll(const Measurement& measurement, const std::vector<Target>& targets);

}  // namespace sweepd::tuning
