#pragma once

#include <functional>
#include <map>
#include <set>

#include "cluster/site/messages.hpp"
#include "daemon/config/config.hpp"
#include "daemon/policy/canary.hpp"
#include "daemon/state/stored_launches.hpp"
#include "recipes/results/measurement.hpp"
#include "store/changes/access.hpp"
#include "store/changes/chat.hpp"
#include "store/changes/fleet.hpp"
#include "store/changes/retention.hpp"
#include "store/model/sweep.hpp"

namespace sweepd {

/// The only way to change a sweep, a point or an attempt. Each change has a name, and checks that
/// the record's state allows it. Before the commit, `applyConsequences` updates canaries,
/// skipped siblings and the sweep's own state.
class Transaction {
 public:
  Transaction(Writer& writer, const Config& config, Time now, Logger& logger, int64_t batchSize);

  [[nodiscard]] Database& db();
  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] Time now() const { return now_; }

  FleetChanges fleet() { return {writer_, now_}; }
  AccessChanges access() { return {writer_, now_}; }
  ChatChanges chat() { return {writer_, now_}; }
  RetentionChanges retention() { return {writer_, now_}; }

  // Sweeps. `blobs` are by digest.
  void addSweep(Sweep& sweep, const std::map<std::string, Json>& blobs);
  /// Of its queued points it cancels one batch, and `finishBatches` the rest.
  void cancelSweep(Sweep& sweep, const std::string& reason);
  void cancelQueuedBatch(const Sweep& sweep);
  void supersedeSweep(Sweep& sweep, SweepId successor);
  void reopenSweep(Sweep& sweep);
  void publishSweep(Sweep& sweep);
  void chargeSweep(SweepId sweep, GpuTime used, GpuTime wasted);
  /// Of one batch of its points after `after`. Gives the last of them. When there was none, it
  /// announces the change.
  std::optional<PointId> setPriority(SweepId sweep, double priority, PointId after);

  // A large sweep's points are staged in batches, under an id that has no sweep yet, so nothing
  // sees them. `addSweep` with that id then shows them all at once.
  SweepId beginStaging();
  void stagePoint(Point& point);
  void releaseStagedPoint(PointId point);
  /// False once nothing of it is left.
  bool discardStagedBatch(SweepId sweep);

  // Points. Each of these stores the whole of `point`, so a caller may add to its history first.
  /// One with a `source` is stored as reused, and one with an attempt is linked to it. One with an
  /// id replaces the staged point of that id.
  void addPoint(Point& point);
  void dispatchPoint(Point& point, Slot slot);
  /// Its job has started or reached another phase.
  void advancePoint(Point& point, PointState state, bool serverIsReady);
  /// Gives it the stored result of the slot. It succeeds, or is queued for its next repeat.
  void recordRun(Point& point, Slot slot);
  /// With the last of its runs, all of which are stored.
  void succeedPoint(Point& point, Slot slot);
  void failPoint(Point& point, Cause cause, Blame blame, const std::string& reason);
  /// For a fault of its stored records, which says nothing of its recipe or its siblings.
  void failPointAlone(Point& point, const std::string& reason);
  /// Its pool has shrunk. The recipe is not to blame, so no other point is skipped.
  void failMisfit(Point& point, const std::string& reason);
  void skipPoint(Point& point, const std::string& reason);
  void cancelPoint(Point& point, const std::string& reason);
  /// Fails a point that no longer fits the configuration.
  void requeuePoint(Point& point, const std::string& reason, Duration delay = {});
  /// Without a prerequisite, the point stops waiting for one.
  void setPrerequisite(Point& point, std::optional<Prerequisite> prerequisite);
  /// It no longer avoids the nodes that it failed on.
  void letRunAnywhere(Point& point);
  /// Its next job asks for the pool's `time-limit`, whatever earlier runs took.
  void grantFullTime(Point& point);
  void setRouting(Point& point, Routing routing);
  /// The arm's unfinished points that may run on the pool then run nowhere else.
  void bindArm(SweepId sweep, const Arm& arm, const Pool& pool);
  /// Fits a queued point to the configuration, and fails one that no longer fits.
  void rerouteOrFail(Point& point);
  /// Shows the attempt among the point's own. Call it before the point is changed.
  void linkPoint(Point& point, Slot slot);

  // Attempts.
  void addAttempt(Attempt& attempt, const Submission& submission);
  /// For what its cluster has said. It writes only when something changed.
  void followAttempt(Attempt& attempt, AttemptStatus status);
  void stopAttempt(Attempt& attempt, StopReason reason);
  /// Takes back the pool's jobs that have not started, so that their points are dispatched afresh.
  void withdrawPending(const std::string& pool);
  /// Each of these three is about the attempt's next uncollected slot.
  void acceptResult(Attempt& attempt, const Measurements& measurements);
  void rejectResult(Attempt& attempt, const Failure& failure);
  void passSlot(Attempt& attempt);
  /// `status` holds its final state and its end.
  void concludeAttempt(Attempt& attempt, AttemptStatus status);
  /// `status` holds the end of a hold, and the GPU time that it added.
  void settleHold(Attempt& attempt, AttemptStatus status);
  void releaseAttempt(Attempt& attempt);
  /// The next poll cancels the job that keeps the failed attempt's allocation.
  void endHold(Attempt& attempt);
  /// Ends and releases an attempt whose records contradict each other, so it checks none of them.
  void abandonAttempt(Attempt& attempt, const std::string& reason);
  /// For an attempt that ended after the backup from which the database was restored.
  void restoreAttempt(Attempt& attempt);
  void restoreResult(Slot slot, const Json& rows);

  /// When `change` throws, only its own writes are undone, and this gives the error. So one bad
  /// record cannot stop work on the others.
  std::optional<std::string> isolated(const std::function<void()>& change);
  /// Of a large sweep it skips or releases one batch, and `finishBatches` the rest.
  void applyConsequences();
  void continueConsequences(SweepId sweep);

  /// Logs once the transaction is committed.
  void log(LogLevel level, std::string message, Json about);
  void afterCommit(std::function<void()> action) { afterCommit_.push_back(std::move(action)); }
  std::vector<std::function<void()>> takeAfterCommit() { return std::move(afterCommit_); }

  [[nodiscard]] StoredLaunches& launches() { return launches_; }

 private:
  template <class Record>
  void update(const Record& record);
  /// For a change that can release or skip the point's siblings.
  void markArmChanged(const Point& point) {
    changedArms_[point.sweep].insert(point.spec.arm);
    if (point.spec.plan.earlierFailure) sweepsWithGates_.insert(point.sweep);
  }
  /// Before the point is stored as ready or succeeded. Only an arm's first such point opens its
  /// gates.
  void markArmIfFirstUp(const Point& point);
  void markSweepChanged(SweepId sweep) { changedArms_.try_emplace(sweep); }

  void setState(Sweep& sweep, SweepState state);
  void setState(Point& point, PointState state);
  void finishPoint(Point& point, PointState state, const std::string& reason);
  void deleteStagedPoint(PointId point);
  void markIfSimulated(const Point& point);
  void saveStatus(Attempt& attempt, AttemptStatus status);

  void applyConsequencesTo(SweepId id, std::set<Arm> arms);
  void applyGates(const Sweep& sweep, const Arm& arm, std::optional<PointId> sweepCanary);
  /// Of one job family, or of the whole sweep.
  void skipWaiting(SweepId sweep, const std::optional<std::string>& bucket,
                   const std::string& reason);
  void continueSkipping(SweepId sweep);
  void endSkipping(SweepId sweep, const std::string& bucket);
  /// The arms that this transaction may still release from the sweep's canary.
  std::set<Arm> takeArmsToRelease(SweepId sweep);
  // Each is one statement, since a savepoint makes many of them take quadratic time.
  void skipAll(const std::vector<PointId>& points, const std::string& reason);
  void holdAll(const std::vector<PointId>& points, bool holds, const std::string& reason);
  void updateSweepState(Sweep& sweep);
  /// Adds the probes that are due.
  void continueSearch(SweepId sweep, const Arm& arm);
  std::vector<Point> pointsIn(SweepId sweep, std::initializer_list<PointState> states);

  Writer& writer_;
  const Config& config_;
  Time now_;
  Logger& logger_;
  int64_t batchSize_;
  /// How many more points `continueSkipping` and `takeArmsToRelease` may take on.
  int64_t pointsLeft_ = batchSize_;
  StoredLaunches launches_;
  std::map<SweepId, std::set<Arm>> changedArms_;
  /// Those whose arms have gates to apply even without canaries.
  std::set<SweepId> sweepsWithGates_;
  std::vector<std::function<void()>> afterCommit_;
};

}  // namespace sweepd
