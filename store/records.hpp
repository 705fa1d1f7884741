#pragma once

#include "recipes/base/json.hpp"

/// The stored records. Times are milliseconds since the epoch, and 0 or an empty text means none.
/// `columns` shows each member but `id` to a visitor, under its column's name.
namespace sweepd {

namespace state {
inline constexpr auto kQueued = "queued";
inline constexpr auto kSubmitting = "submitting";
inline constexpr auto kSubmitted = "submitted";
inline constexpr auto kStarting = "starting";
inline constexpr auto kRunning = "running";
inline constexpr auto kSucceeded = "succeeded";
inline constexpr auto kReused = "reused";
inline constexpr auto kFailed = "failed";
inline constexpr auto kSkipped = "skipped";
inline constexpr auto kCancelled = "cancelled";
inline const Strings kOfPoints{kQueued, kSubmitted, kStarting, kRunning,  kSucceeded,
                               kReused, kFailed,    kSkipped,  kCancelled};
inline const Strings kOfSweeps{kQueued, kRunning, kSucceeded, kFailed, kCancelled};
}  // namespace state

struct Sweep {
  int64_t id = 0;
  std::string state = state::kQueued;
  std::string reason;
  int64_t pr = 0;
  std::string commit;
  std::string baseCommit;
  std::string revision;  ///< the name of its frozen copy
  std::string root;
  Json request;
  std::string actor;
  std::string requestKey;
  std::string canary;
  bool awaitsCanary = false;
  bool failFast = false;
  std::string scope;  ///< full, filtered, partial, trimmed, evals-only or agentx-fast
  int64_t supersededBy = 0;
  std::string reuseKey;
  Json reuse;   ///< the reply to the reuse request that made it
  Json notify;  ///< where to say that it ended
  bool simulated = false;
  int64_t gpuMs = 0;
  int64_t wastedGpuMs = 0;
  int64_t savedGpuMs = 0;
  int64_t createdAt = 0;
  int64_t startedAt = 0;
  int64_t endedAt = 0;
  int64_t publishedAt = 0;

  [[nodiscard]] bool ofChangelog() const { return request.contains("base"); }
  [[nodiscard]] bool active() const { return state == state::kQueued || state == state::kRunning; }

  static constexpr auto kTable = "sweeps";
  static void columns(auto& r, auto&& column) {
    column("state", r.state)("reason", r.reason)("pr", r.pr)("commit_id", r.commit)(
        "base_commit", r.baseCommit)("revision", r.revision)("root", r.root)("request", r.request);
    column("actor", r.actor)("request_key", r.requestKey)("canary", r.canary)(
        "awaits_canary", r.awaitsCanary)("fail_fast", r.failFast)("scope", r.scope);
    column("superseded_by", r.supersededBy)("reuse_key", r.reuseKey)("reuse", r.reuse)(
        "notify", r.notify)("simulated", r.simulated)("gpu_ms", r.gpuMs);
    column("wasted_gpu_ms", r.wastedGpuMs)("saved_gpu_ms", r.savedGpuMs)("created_at", r.createdAt)(
        "started_at", r.startedAt)("ended_at", r.endedAt)("published_at", r.publishedAt);
  }
};

struct Point {
  int64_t id = 0;
  int64_t sweepId = 0;
  std::string key;
  std::string kind;
  std::string arm;
  std::string bucket;
  int64_t conc = 0;  ///< the highest, where the row has several
  Json row;
  Json plan;  ///< what else was read from the revision: thresholds, acceptance length, stated nodes
  std::string launch;    ///< a blob
  std::string identity;  ///< a blob: every component but the row
  std::string digest;    ///< of the whole identity
  std::string lane;  ///< the pools that may run it, comma-separated; one, once its arm has started
  std::string sku;
  int64_t gpus = 0;
  int64_t nodes = 1;
  double priority = 0;
  int64_t canaryRank = 0;  ///< its place among the candidates for the sweep's one canary
  std::string state = state::kQueued;
  std::string reason;
  std::string cause;
  std::string blame;
  bool held = false;  ///< behind a canary
  std::string chore;  ///< the preflight or image import that it waits for
  int64_t notBefore = 0;
  bool wasReady = false;
  Json history = Json::array();  ///< its failures since it was last asked for
  int64_t attemptId = 0;         ///< the current attempt, or the one that measured it
  int64_t slot = 0;
  int64_t sourceSweep = 0;
  Json source;  ///< of a reused result
  int64_t queuedAt = 0;
  int64_t endedAt = 0;

  [[nodiscard]] bool dispatched() const {
    return state == state::kSubmitted || state == state::kStarting || state == state::kRunning;
  }
  [[nodiscard]] bool live() const { return state == state::kQueued || dispatched(); }
  [[nodiscard]] bool hasResult() const {
    return state == state::kSucceeded || state == state::kReused;
  }

  static constexpr auto kTable = "points";
  static void columns(auto& r, auto&& column) {
    column("sweep_id", r.sweepId)("key", r.key)("kind", r.kind)("arm", r.arm)("bucket", r.bucket)(
        "conc", r.conc)("row", r.row)("plan", r.plan)("launch", r.launch);
    column("identity", r.identity)("digest", r.digest)("lane", r.lane)("sku", r.sku)(
        "gpus", r.gpus)("nodes", r.nodes)("priority", r.priority)("canary_rank", r.canaryRank);
    column("state", r.state)("reason", r.reason)("cause", r.cause)("blame", r.blame)(
        "held", r.held)("chore", r.chore)("not_before", r.notBefore)("was_ready", r.wasReady);
    column("history", r.history)("attempt_id", r.attemptId)("slot", r.slot)(
        "source_sweep", r.sourceSweep)("source", r.source)("queued_at", r.queuedAt)("ended_at",
                                                                                    r.endedAt);
  }
};

/// Why the daemon is ending an attempt. It is stored before the claim is revoked.
namespace ending {
inline constexpr auto kUnwanted = "unwanted";
inline constexpr auto kWithdrawn = "withdrawn";
inline constexpr auto kLost = "lost";
inline constexpr auto kImpossible = "impossible";
}  // namespace ending

struct Attempt {
  int64_t id = 0;
  std::string token;
  int64_t sweepId = 0;
  std::string chore;  ///< set for a preflight or an image import
  std::string cluster;
  std::string pool;
  std::string sku;
  Json hardware;
  std::string revision;
  bool detached = false;
  std::string runnerName;
  std::string probation;  ///< the node on trial
  int64_t gpus = 0;       ///< held, which on an exclusive pool is whole nodes
  int64_t slots = 0;
  int64_t slotsCollected = 0;
  int64_t slotsValid = 0;
  std::string state =
      state::kSubmitting;  ///< then submitted, running, and succeeded, failed or cancelled
  std::string ending;
  bool live = true;  ///< a job of it may exist, so it is polled and counts against its pool
  std::string job;
  std::string waiting;  ///< Slurm's reason
  Json nodes = Json::array();
  int64_t port = 0;
  bool ready = false;
  Json phases = Json::array();
  Json failure;
  Json launched = Json::object();  ///< the start times of its launcher's jobs, by job id
  int64_t gpuMs = 0;
  int64_t keptBytes = -1;  ///< -1 until its files are copied to state-dir
  bool folderGone = false;
  int64_t createdAt = 0;
  int64_t submittedAt = 0;
  int64_t startedAt = 0;
  int64_t endedAt = 0;

  [[nodiscard]] bool concluded() const { return endedAt > 0; }
  [[nodiscard]] bool pending() const {
    return state == state::kSubmitting || state == state::kSubmitted;
  }
  bool operator==(const Attempt&) const = default;

  static constexpr auto kTable = "attempts";
  static void columns(auto& r, auto&& column) {
    column("token", r.token)("sweep_id", r.sweepId)("chore", r.chore)("cluster", r.cluster)(
        "pool", r.pool)("sku", r.sku)("hardware", r.hardware)("revision", r.revision);
    column("detached", r.detached)("runner_name", r.runnerName)("probation", r.probation)(
        "gpus", r.gpus)("slots", r.slots)("slots_collected", r.slotsCollected);
    column("slots_valid", r.slotsValid)("state", r.state)("ending", r.ending)("live", r.live)(
        "job", r.job)("waiting", r.waiting)("nodes", r.nodes)("port", r.port);
    column("ready", r.ready)("phases", r.phases)("failure", r.failure)("launched", r.launched)(
        "gpu_ms", r.gpuMs)("kept_bytes", r.keptBytes)("folder_gone", r.folderGone)("created_at",
                                                                                   r.createdAt);
    column("submitted_at", r.submittedAt)("started_at", r.startedAt)("ended_at", r.endedAt);
  }
};

struct Event {
  int64_t id = 0;
  std::string type;  ///< sweep, point, attempt or published
  int64_t sweepId = 0;
  int64_t subject = 0;
  std::string state;
  int64_t at = 0;

  static constexpr auto kTable = "events";
  static void columns(auto& r, auto&& column) {
    column("type", r.type)("sweep_id", r.sweepId)("subject", r.subject)("state", r.state)("at",
                                                                                          r.at);
  }
};

/// A paused or draining pool or cluster.
struct Hold {
  int64_t id = 0;
  std::string scope;  ///< pool:NAME or cluster:NAME
  std::string mode;   ///< paused or draining
  std::string reason;
  int64_t until = 0;

  static constexpr auto kTable = "holds";
  static void columns(auto& r, auto&& column) {
    column("scope", r.scope)("mode", r.mode)("reason", r.reason)("until", r.until);
  }
};

/// Past `until` the node is on probation: it gets one job, whose outcome decides.
struct Quarantine {
  int64_t id = 0;
  std::string pool;
  std::string node;
  std::string reason;
  int64_t until = 0;
  int64_t level = 0;

  static constexpr auto kTable = "quarantines";
  static void columns(auto& r, auto&& column) {
    column("pool", r.pool)("node", r.node)("reason", r.reason)("until", r.until)("level", r.level);
  }
};

/// A failure on a node since its last success.
struct Strike {
  int64_t id = 0;
  std::string pool;
  std::string node;
  std::string key;
  std::string cause;
  std::string blame;
  int64_t at = 0;

  static constexpr auto kTable = "strikes";
  static void columns(auto& r, auto&& column) {
    column("pool", r.pool)("node", r.node)("key", r.key)("cause", r.cause)("blame", r.blame)("at",
                                                                                             r.at);
  }
};

}  // namespace sweepd
