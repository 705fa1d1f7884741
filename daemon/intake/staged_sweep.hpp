#pragma once

#include <future>
#include "daemon/intake/admission.hpp"
#include "daemon/state/daemon_state.hpp"

namespace sweepd {

/// Stores a large sweep's points in batches while the next are planned. Nothing sees them until the
/// sweep itself is stored. They are staged as if no earlier sweep existed.
class StagedSweep {
 public:
  StagedSweep(DaemonState& state, CanaryMode canary) : state_(state), canary_(canary) {}

  Overflow overflow();
  /// Stages the draft's own points too, and gives its sweep the id. A draft without overflow stays
  /// as it is.
  void complete(Draft& draft);
  [[nodiscard]] bool hasPoints() const { return id_.has_value(); }
  /// Gives the draft back the points with these digests, of which earlier sweeps have something to
  /// say. Storing the draft then replaces what was staged for them.
  void returnToDraft(Database& db, const Strings& digests, Draft& draft);
  /// Deletes the points, unless their sweep was stored.
  void discard();

 private:
  struct Canary {
    int64_t conc = 0;
    PointId point;
  };

  /// A hash takes a tenth of the memory, and returning a point needlessly does no harm.
  struct StagedPoint {
    size_t hashOfDigest = 0;
    PointId id;
  };

  void add(std::vector<Point> points);
  void writeBatch(std::vector<Point>& points);
  void releaseCanaries();

  DaemonState& state_;
  CanaryMode canary_;
  std::optional<SweepId> id_;
  std::map<Arm, Canary> canaries_;
  std::vector<StagedPoint> points_;
  /// Last, so that it has ended before the rest is destroyed.
  std::future<void> writing_;
};

}  // namespace sweepd
