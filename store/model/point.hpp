#pragma once

#include "recipes/base/causes.hpp"
#include "recipes/results/thresholds.hpp"
#include "recipes/tuning/search.hpp"
#include "recipes/tuning/settings.hpp"
#include "store/model/prerequisite.hpp"
#include "store/model/reuse.hpp"
#include "store/model/states.hpp"

namespace sweepd {

/// The pools that may run a point. There is one once its arm has started.
class EligiblePools {
 public:
  EligiblePools() = default;
  explicit EligiblePools(Strings names) : names_(std::move(names)) {}
  static EligiblePools only(const std::string& pool) { return EligiblePools({pool}); }
  static EligiblePools parse(const std::string& text) { return EligiblePools(split(text, ',')); }

  [[nodiscard]] const Strings& names() const { return names_; }
  [[nodiscard]] std::string text() const { return join(names_, ","); }
  [[nodiscard]] bool has(const std::string& pool) const { return contains(names_, pool); }
  [[nodiscard]] bool overlaps(const EligiblePools& other) const {
    return std::ranges::any_of(names_, [&](const std::string& pool) { return other.has(pool); });
  }
  auto operator<=>(const EligiblePools&) const = default;

 private:
  Strings names_;
};

/// How an identical point failed in an earlier sweep.
struct EarlierFailure {
  SweepId sweep;
  Cause cause = Cause::Unknown;
  bool wasReady = false;

  static void fields(auto& self, auto&& field) {
    field("sweep", self.sweep);
    field("cause", self.cause);
    field("wasReady", self.wasReady);
  }
};

/// What was read from the revision and the request for a point, beside its row.
struct PointPlan {
  std::optional<int64_t> statedNodes;
  bool sharesServer = false;
  Strings extraFields;
  bool launchIsFromRevision = false;
  Environment flags;  ///< what labels add to the environment
  std::optional<EvalThresholds> thresholds;
  std::optional<double> acceptanceLength;
  std::optional<EarlierFailure> earlierFailure;
  int64_t repeats = 1;
  tuning::Settings settings;
  std::optional<tuning::SearchPlan> search;  ///< of which it is a probe
};

/// Fixed when the sweep is accepted.
struct PointSpec {
  std::string key;  ///< of its recipe
  PointKind kind = PointKind::Throughput;
  Arm arm;
  std::string bucket;  ///< the job family within which fail-fast acts
  int64_t conc = 0;    ///< the highest, where the row has several
  Row row;
  PointPlan plan;
  std::string launch;    ///< names a blob
  std::string identity;  ///< names a blob, which holds every component but the row
  std::string digest;    ///< of the whole identity
  int64_t gpus = 0;
  /// Of the candidates for the sweep's one canary, the lowest goes first. The ranks are 1, 2 and so
  /// on, except in a staged sweep.
  std::optional<int64_t> canaryRank;
  /// The point of an earlier sweep to which it adds runs.
  std::optional<PointId> confirms;
};

/// Where a point may run. It follows the configuration, and narrows when the arm starts.
struct Routing {
  EligiblePools pools;
  std::string sku;
  int64_t nodes = 1;

  bool operator==(const Routing&) const = default;
};

/// One failure in a point's history, with what was decided about it.
struct PastFailure {
  Cause cause = Cause::Unknown;
  Blame blame = Blame::Transient;
  std::optional<std::string> node;
  std::string signature;  ///< the deciding line without its numbers
  bool charged = false;   ///< it counts against the point's retries
  bool extended = false;  ///< the next attempt gets twice the time
  bool isOfWeights = false;

  static void fields(auto& self, auto&& field) {
    field("cause", self.cause);
    field("blame", self.blame);
    field("node", self.node);
    field("signature", self.signature);
    field("charged", self.charged);
    field("extended", self.extended);
    field("ofWeights", self.isOfWeights);
  }
};

struct PointStatus {
  PointState state = PointState::Queued;
  std::string reason;
  std::optional<Cause> cause;  ///< of a failed point, as is `blame`
  std::optional<Blame> blame;
  double priority = 0;
  bool heldForCanary = false;
  std::optional<Prerequisite> awaits;
  std::optional<Time> notBefore;
  bool wasReady = false;
  std::vector<PastFailure> history;  ///< since it was last asked for
  /// Someone asked for this very point again, knowing how its siblings fared.
  bool isRetriedAlone = false;
  /// Avoiding the nodes that it failed on made its job impossible.
  bool mayRunAnywhere = false;
  /// A job of it passed the time that earlier runs had suggested.
  bool needsFullTime = false;
  Strings measuredOn;                ///< the nodes of its repeats so far, the latest first
  std::optional<AttemptId> attempt;  ///< the current one, or the one that measured it
  int64_t slot = 0;
  std::optional<SweepId> sourceSweep;  ///< of a reused result, as is `source`
  std::optional<ResultSource> source;
  Time queuedAt;
  std::optional<Time> endedAt;
};

/// One row of a sweep: one measurement to be had.
struct Point {
  PointId id;
  SweepId sweep;
  PointSpec spec;
  Routing routing;
  PointStatus status;
  DamagedColumns damaged;

  [[nodiscard]] bool is(PointState state) const { return status.state == state; }
  [[nodiscard]] bool isDispatched() const {
    return is(PointState::Submitted) || is(PointState::Starting) || is(PointState::Running);
  }
  [[nodiscard]] bool isUnfinished() const { return is(PointState::Queued) || isDispatched(); }
  [[nodiscard]] bool hasResult() const {
    return is(PointState::Succeeded) || is(PointState::Reused);
  }
  [[nodiscard]] bool failedByRecipe() const {
    return is(PointState::Failed) && status.blame == Blame::Recipe;
  }
  /// Its job has not started, so nothing is lost by giving it up.
  [[nodiscard]] bool isSkippable() const {
    return is(PointState::Queued) || is(PointState::Submitted);
  }

  /// Why it can be neither run nor judged, if a column of its record cannot be understood.
  [[nodiscard]] std::optional<std::string> describeDamage() const {
    if (damaged.empty()) return std::nullopt;
    return "its stored record is damaged in: " + join(damaged, ", ");
  }

  /// The point that ran, which is another after reuse.
  [[nodiscard]] PointId measuredBy() const { return status.source ? status.source->point : id; }

  /// Those of the point that measured its result, which differ from its own after reuse.
  [[nodiscard]] const std::string& measuredIdentity() const {
    return status.source ? status.source->identity : spec.identity;
  }
  [[nodiscard]] const std::string& measuredDigest() const {
    return status.source ? status.source->digest : spec.digest;
  }
};

/// The queued points of one sweep that the same pools may run.
struct QueueLine {
  SweepId sweep;
  EligiblePools pools;

  static QueueLine of(const Point& point) { return {point.sweep, point.routing.pools}; }
  auto operator<=>(const QueueLine&) const = default;
};

/// A line is in order of falling priority, and then of rising id.
struct QueuePosition {
  double priority = 0;
  PointId point;

  static QueuePosition of(const Point& point) { return {point.status.priority, point.id}; }
};

}  // namespace sweepd
