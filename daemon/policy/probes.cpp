#include "daemon/policy/probes.hpp"

#include "recipes/tuning/experiment.hpp"

namespace sweepd {

Point probeAt(const Point& sample, const Identity& identity, int64_t conc) {
  Point probe{.sweep = sample.sweep,
              .spec = sample.spec,
              .routing = sample.routing,
              .status = {.priority = sample.status.priority}};
  probe.spec.conc = conc;
  probe.spec.row = tuning::withConcurrency(sample.spec.row, conc);
  probe.spec.digest = IdentityHasher(identity).digestWith(probe.spec.row.measurementKey());
  return probe;
}

}  // namespace sweepd
