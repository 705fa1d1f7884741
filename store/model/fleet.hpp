#pragma once

#include "recipes/base/causes.hpp"
#include "recipes/base/text.hpp"
#include "store/model/ids.hpp"

namespace sweepd {

struct HoldScope {
  enum class Kind { Pool, Cluster };

  Kind kind = Kind::Pool;
  std::string name;

  [[nodiscard]] bool covers(const std::string& pool, const std::string& cluster) const {
    return name == (kind == Kind::Pool ? pool : cluster);
  }
};

constexpr auto namesOf(HoldScope::Kind /*tag*/) {
  return std::to_array<Named<HoldScope::Kind>>(
      {{HoldScope::Kind::Pool, "pool"}, {HoldScope::Kind::Cluster, "cluster"}});
}

enum class HoldMode {
  Paused,
  /// Jobs that have not started are taken back too.
  Draining,
};

constexpr auto namesOf(HoldMode /*tag*/) {
  return std::to_array<Named<HoldMode>>(
      {{HoldMode::Paused, "paused"}, {HoldMode::Draining, "draining"}});
}

/// Nothing is dispatched to a pool or cluster while one is in force.
struct Hold {
  Id<Hold> id;
  HoldScope scope;
  HoldMode mode = HoldMode::Paused;
  std::string reason;
  std::optional<Time> until;  ///< an operator's has no end
  DamagedColumns damaged;
};

struct Quarantine {
  Id<Quarantine> id;
  std::string pool;
  std::string node;
  std::string reason;
  std::optional<Time> until;
  int64_t timesImposed = 0;  ///< by sweepd itself, in a row
  DamagedColumns damaged;

  /// The node then gets a short check job, whose outcome decides.
  [[nodiscard]] bool isOnProbation(Time now) const { return until && *until <= now; }
  [[nodiscard]] bool isByOperator() const { return timesImposed == 0; }
};

/// A failure on a node since its last success.
struct Strike {
  Id<Strike> id;
  std::string pool;
  std::string node;
  std::string recipe;
  Cause cause = Cause::Unknown;
  Blame blame = Blame::Transient;
  Time at;
  PointId point;
  AttemptId attempt;
  std::string message;
  NodeProof proof = NodeProof::None;
  bool isAmongSeveral = false;  ///< its job had other nodes too
  DamagedColumns damaged;
};

enum class GpuUse { Useful, Wasted, Saved };

constexpr auto namesOf(GpuUse /*tag*/) {
  using enum GpuUse;
  return std::to_array<Named<GpuUse>>({{Useful, "useful"}, {Wasted, "wasted"}, {Saved, "saved"}});
}

enum class ReuseOutcome { Reused, Refused };

constexpr auto namesOf(ReuseOutcome /*tag*/) {
  return std::to_array<Named<ReuseOutcome>>(
      {{ReuseOutcome::Reused, "reused"}, {ReuseOutcome::Refused, "refused"}});
}

/// Why a run was made, beyond one plain measurement.
enum class TuningPurpose { Repeat, Variant, Probe, Confirmation };

constexpr auto namesOf(TuningPurpose /*tag*/) {
  using enum TuningPurpose;
  return std::to_array<Named<TuningPurpose>>(
      {{Repeat, "repeat"}, {Variant, "variant"}, {Probe, "probe"}, {Confirmation, "confirmation"}});
}

}  // namespace sweepd
