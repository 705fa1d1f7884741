#pragma once

#include <future>
#include "daemon/intake/admission.hpp"
#include "daemon/state/daemon_state.hpp"

namespace sweepd {

/// Stores a large sweep's points in batches while the next are planned. Nothing sees them until the
/// sweep itself is stored.
class StagedSweep {
 public:
  StagedSweep(DaemonState& state, CanaryMode canary) : state_(state), canary_(canary) {}

  Overflow overflow();
  /// Stages the draft's own points too, and gives its sweep the id. A draft without overflow stays
  /// as it is.
  void complete(Draft& draft);
  /// Deletes the points, unless their sweep was stored.
  void discard();

 private:
  struct Canary {
    int64_t conc = 0;
    PointId point;
  };

  void add(std::vector<Point> points);
  void writeBatch(std::vector<Point>& points);
  void releaseCanaries();

  DaemonState& state_;
  CanaryMode canary_;
  std::optional<SweepId> id_;
  std::map<Arm, Canary> canaries_;
  /// Last, so that it has ended before the rest is destroyed.
  std::future<void> writing_;
};

}  // namespace sweepd
