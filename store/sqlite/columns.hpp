#pragma once

#include "store/model/access.hpp"
#include "store/model/chat.hpp"
#include "store/model/event.hpp"
#include "store/model/usage.hpp"
#include "store/sqlite/adapters.hpp"

/// The table of each record, and the column of each member but `id`.
namespace sweepd::adapters {

template <class Record>
struct Columns;

/// Deduces whether the member is const.
template <template <class> class Adapter, class Member>
Adapter<Member> adapt(Member& member) {
  return {member};
}

template <>
struct Columns<Sweep> {
  static constexpr auto kTable = "sweeps";
  static void visit(auto& sweep, auto&& column) {
    auto& spec = sweep.spec;
    column("pr", spec.pr);
    column("commit_id", spec.commit);
    column("base_commit", spec.baseCommit);
    column("revision", spec.revision);
    column("root", spec.root);
    column("request", adapt<AsWrappedJson>(spec.request));
    column("actor", spec.actor);
    column("team", spec.team);
    column("request_key", spec.requestKey);
    column("canary", spec.canary);
    column("fail_fast", spec.failFast);
    column("budget_ms", spec.budget);
    column("hold_ms", spec.hold);
    column("scope", spec.scope);
    column("reuse_key", spec.reuseKey);
    column("reuse", adapt<AsJson>(spec.reuse));

    auto& status = sweep.status;
    column("state", status.state);
    column("reason", status.reason);
    column("awaits_canary", status.awaitsCanary);
    column("priority", adapt<EmptyIfAbsent>(status.priority));
    column("superseded_by", status.supersededBy);
    column("notify", adapt<AsJson>(status.followUp));
    column("simulated", status.simulated);
    column("gpu_ms", status.gpuTime);
    column("wasted_gpu_ms", status.wastedGpuTime);
    column("saved_gpu_ms", status.savedGpuTime);
    column("created_at", status.createdAt);
    column("started_at", status.startedAt);
    column("ended_at", status.endedAt);
    column("published_at", status.publishedAt);
  }
};

template <>
struct Columns<Point> {
  static constexpr auto kTable = "points";
  static void visit(auto& point, auto&& column) {
    auto& spec = point.spec;
    column("sweep_id", point.sweep);
    column("key", spec.key);
    column("kind", spec.kind);
    column("arm", spec.arm);
    column("bucket", spec.bucket);
    column("conc", spec.conc);
    column("row", adapt<AsWrappedJson>(spec.row));
    column("plan", adapt<PlanAndFlags>(point));
    column("launch", spec.launch);
    column("identity", spec.identity);
    column("digest", spec.digest);
    column("gpus", spec.gpus);
    column("canary_rank", spec.canaryRank);
    column("confirms", spec.confirms);

    column("lane", point.routing.pools);
    column("sku", point.routing.sku);
    column("nodes", point.routing.nodes);

    auto& status = point.status;
    column("state", status.state);
    column("reason", status.reason);
    column("cause", status.cause);
    column("blame", status.blame);
    column("priority", status.priority);
    column("held", status.heldForCanary);
    column("chore", status.awaits);
    column("not_before", status.notBefore);
    column("was_ready", status.wasReady);
    column("history", adapt<AsJson>(status.history));
    column("attempt_id", status.attempt);
    column("slot", status.slot);
    column("source_sweep", status.sourceSweep);
    column("source", adapt<AsJson>(status.source));
    column("queued_at", status.queuedAt);
    column("ended_at", status.endedAt);
  }
};

template <>
struct Columns<Attempt> {
  static constexpr auto kTable = "attempts";
  static void visit(auto& attempt, auto&& column) {
    auto& spec = attempt.spec;
    column("token", spec.token);
    column("sweep_id", spec.sweep);
    column("team", spec.team);
    column("chore", adapt<PrerequisiteKey>(attempt));
    column("runner_name", adapt<RunnerName>(attempt));
    column("cluster", spec.cluster);
    column("pool", spec.pool);
    column("sku", spec.sku);
    column("hardware", adapt<AsJson>(spec.hardware.settings));
    column("revision", spec.revision);
    column("detached", spec.detached);
    column("probation", spec.probationNode);
    column("slots", spec.slots);
    column("short_limit_ms", spec.shortTimeLimit);
    column("created_at", spec.createdAt);

    auto& status = attempt.status;
    column("state", status.state);
    column("ending", status.stopReason);
    column("live", status.live);
    column("gpus", status.gpus);
    column("job", status.job);
    column("waiting", status.waiting);
    column("nodes", adapt<AsJson>(status.nodes));
    column("port", status.port);
    column("ready", status.ready);
    column("phases", adapt<AsJson>(status.phases));
    column("launched", adapt<StartsByJob>(status.launched));
    column("slots_collected", status.slotsCollected);
    column("slots_valid", status.slotsValid);
    column("failure", adapt<AsJson>(status.failure));
    column("gpu_ms", status.gpuTime);
    column("submitted_at", status.submittedAt);
    column("started_at", status.startedAt);
    column("ended_at", status.endedAt);

    column("held_until", status.heldUntil);

    column("kept_bytes", adapt<NegativeIfAbsent>(attempt.files.keptBytes));
    column("folder_gone", attempt.files.folderGone);
  }
};

template <>
struct Columns<Event> {
  static constexpr auto kTable = "events";
  static void visit(auto& event, auto&& column) {
    column("type", event.type);
    column("sweep_id", event.sweep);
    column("subject", event.subject);
    column("state", event.state);
    column("detail", adapt<AsJson>(event.detail));
    column("at", event.at);
  }
};

template <>
struct Columns<Hold> {
  static constexpr auto kTable = "holds";
  static void visit(auto& hold, auto&& column) {
    column("scope", adapt<AsScopeKey>(hold.scope));
    column("mode", hold.mode);
    column("reason", hold.reason);
    column("until", hold.until);
  }
};

template <>
struct Columns<Quarantine> {
  static constexpr auto kTable = "quarantines";
  static void visit(auto& quarantine, auto&& column) {
    column("pool", quarantine.pool);
    column("node", quarantine.node);
    column("reason", quarantine.reason);
    column("until", quarantine.until);
    column("level", quarantine.timesImposed);
  }
};

template <>
struct Columns<Strike> {
  static constexpr auto kTable = "strikes";
  static void visit(auto& strike, auto&& column) {
    column("pool", strike.pool);
    column("node", strike.node);
    column("key", strike.recipe);
    column("cause", strike.cause);
    column("blame", strike.blame);
    column("at", strike.at);
    column("point_id", strike.point);
    column("attempt_id", strike.attempt);
    column("message", strike.message);
    column("proof", strike.proof);
    column("among_several", strike.isAmongSeveral);
  }
};

template <>
struct Columns<Usage> {
  static constexpr auto kTable = "usage";
  static void visit(auto& usage, auto&& column) {
    column("at", usage.at);
    column("team", usage.team);
    column("person", usage.person);
    column("pool", usage.pool);
    column("sku", usage.sku);
    column("recipe", usage.recipe);
    column("useful_ms", usage.time.useful);
    column("wasted_ms", usage.time.wasted);
    column("saved_ms", usage.time.saved);
  }
};

template <>
struct Columns<Token> {
  static constexpr auto kTable = "tokens";
  static void visit(auto& token, auto&& column) {
    column("name", token.name);
    column("role", token.role);
    column("team", token.team);
    column("hash", token.hash);
    column("created_at", token.createdAt);
    column("revoked_at", token.revokedAt);
  }
};

template <>
struct Columns<AuditEntry> {
  static constexpr auto kTable = "audit";
  static void visit(auto& entry, auto&& column) {
    column("at", entry.at);
    column("actor", entry.actor);
    column("action", entry.action);
    column("target", entry.target);
    column("detail", entry.detail);
  }
};

template <>
struct Columns<KeptReply> {
  static constexpr auto kTable = "replies";
  static void visit(auto& reply, auto&& column) {
    column("key", reply.key);
    column("request_hash", reply.requestHash);
    column("status", reply.status);
    column("body", reply.body);
    column("at", reply.at);
  }
};

template <>
struct Columns<Delivery> {
  static constexpr auto kTable = "deliveries";
  static void visit(auto& delivery, auto&& column) {
    column("guid", delivery.guid);
    column("event", delivery.kind);
    column("payload", adapt<AsJson>(delivery.payload));
    column("done", delivery.done);
    column("tries", delivery.tries);
    column("next_at", delivery.nextAt);
    column("at", delivery.at);
  }
};

template <>
struct Columns<PullRequest> {
  static constexpr auto kTable = "pulls";
  static void visit(auto& pull, auto&& column) {
    column("head", pull.head);
    column("base", pull.baseBranch);
    column("labels", adapt<AsJson>(pull.labels));
    column("fork", pull.fromFork);
    column("open", pull.open);
    column("updated_at", pull.updatedAt);
    column("approved", pull.approvedCommit);
    column("standing_reuse", adapt<AsJson>(pull.standingReuse));
    column("comment_id", pull.ownComment);
    column("notice", pull.notice);
    column("draft", pull.draft);
    column("handled", adapt<AsJson>(pull.handled));
    column("merge", adapt<AsJson>(pull.merge));
  }
};

template <>
struct Columns<Outgoing> {
  static constexpr auto kTable = "outbox";
  static void visit(auto& outgoing, auto&& column) {
    column("target", outgoing.target);
    column("topic", outgoing.topic);
    column("message", adapt<AsJson>(outgoing.message));
    column("tries", outgoing.tries);
    column("next_at", outgoing.nextAt);
    column("at", outgoing.at);
    column("dropped_at", outgoing.droppedAt);
    column("error", outgoing.error);
  }
};

}  // namespace sweepd::adapters
