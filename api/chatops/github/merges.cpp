#include "api/chatops/github/merges.hpp"

#include "api/chatops/conversation/pull_reuse.hpp"
#include "api/chatops/conversation/report.hpp"
#include "api/commands/refusal.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::github {
namespace {

Merge mergeOf(const PullContext& pull) { return pull.pull().merge.value(); }

void reportNoResults(PullContext& pull, const std::string& reason) {
  if (mergeOf(pull).outcome == MergeOutcome::Published) {
    const std::string earlier = "The results that were published earlier stand";
    return pull.say(earlier + ". " + reason, CommitStatus{CommitState::Success, earlier});
  }
  pull.concludeMerge(
      MergeOutcome::Unpublished,
      "**Nothing is published** for this merge. " + reason +
          "\n\nTo publish, comment `/reuse-sweep-run ID --fill`, or `/sweep run`. Either runs "
          "at the merge commit.",
      CommitStatus{CommitState::Failure,
                   "Merged without results; sweepd's comment says what to do"});
  pull.context().log.warning("merged without results", {{"pr", pull.pull().id}});
}

/// One that succeeded, or else one that still runs.
std::optional<Sweep> findFullSweepOfHead(PullContext& pull) {
  std::optional<Sweep> running;
  for (auto& sweep : withoutSideSweeps(pull.sweeps())) {
    if (sweep.spec.commit != pull.head() || sweep.spec.scope != SweepScope::Full) continue;
    if (sweep.is(SweepState::Succeeded)) return sweep;
    if (sweep.isActive()) running = std::move(sweep);
  }
  return running;
}

Sweep storedSweep(const PullContext& pull, SweepId id) {
  return pull.context().readers.read([&](Database& db) { return findOrRefuse(db, id); });
}

void awaitSweep(PullContext& pull, const Sweep& sweep) {
  awaitForMerge(pull.context(), sweep);
  pull.cancelSweeps(sweep.id);
  pull.say(fmt::format(
      "This is merged, and waits for sweep {} before its results can be published.", sweep.id));
}

/// The sweep that stands for the merge commit: the source itself, if nothing differs there.
Sweep reuseAtMerge(PullContext& pull, const Sweep& source) {
  ReuseRequest request{.pr = pull.pull().id,
                       .ref = mergeOf(pull).commit,
                       .source = source.id,
                       .partial = source.spec.scope == SweepScope::Partial};
  const auto& standing = pull.pull().standingReuse;
  // A sweep at the merge commit was the filling already.
  request.fill =
      standing && standing->request.fill && !request.partial && !source.spec.request.mergedHead();
  Caller caller = pull.caller();
  caller.mergedHead = pull.head();
  if (caller.requestKey) *caller.requestKey += " at the merge";
  return pull.context().sweeps.reuse(request, caller);
}

void publishFrom(PullContext& pull, const Sweep& source) {
  if (source.isActive()) return awaitSweep(pull, source);
  const ChatReply reply = replyOrRefusal([&] {
    const Sweep sweep = reuseAtMerge(pull, source);
    if (!sweep.isActive()) pull.context().sweeps.publish(sweep.id, pull.caller());
    return ChatReply{.ok = true, .sweep = sweep.id};
  });
  if (!reply.sweep) {
    pull.cancelSweeps();
    return reportNoResults(pull, reply.text);
  }
  const Sweep sweep = storedSweep(pull, *reply.sweep);
  if (!sweep.status.publishedAt) return awaitSweep(pull, sweep);

  const bool isPartial = sweep.spec.scope == SweepScope::Partial;
  const std::string published =
      fmt::format("The results of sweep {} are published{}", sweep.id,
                  isPartial ? ", without the points that were left out" : "");
  pull.cancelSweeps();
  pull.concludeMerge(MergeOutcome::Published, published + "." + report::changedInputs(sweep),
                     CommitStatus{CommitState::Success, published});
}

}  // namespace

void publishMerge(PullContext& pull) {
  if (mergeOf(pull).outcome != MergeOutcome::Pending) return;
  if (!pull.fetch().changesChangelog) {
    if (!pull.sweeps().empty())
      pull.say("Nothing is published, since this added no entry to the changelog.");
    return pull.cancelSweeps();
  }
  // A command that came after the merge was obeyed first.
  for (const auto& sweep : pull.sweeps()) {
    if (sweep.spec.request.mergedHead()) return publishFrom(pull, sweep);
  }

  std::string reason = "No full sweep of the merged head succeeded, and nobody asked to reuse one.";
  if (const auto standing = pull.standingReuse()) {
    const ChatReply reused = pull.repeatReuse(*standing);
    if (reused.sweep) return publishFrom(pull, storedSweep(pull, *reused.sweep));
    reason = reused.text;
  }
  if (const auto sweep = findFullSweepOfHead(pull)) return publishFrom(pull, *sweep);
  pull.cancelSweeps();
  reportNoResults(pull, reason);
}

void publishMergeFrom(PullContext& pull, SweepId source) {
  const Sweep sweep = storedSweep(pull, source);
  // A crash may have come between the publication and its report.
  const bool isReported = mergeOf(pull).outcome == MergeOutcome::Published;
  if (sweep.status.publishedAt && isReported) return;
  if (const auto successor = sweep.status.supersededBy) {
    const SweepSpec spec = storedSweep(pull, *successor).spec;
    const bool isAwaitedInTurn = spec.request.mergedHead() && spec.request.base();
    if (isAwaitedInTurn) return;
    return reportNoResults(pull,
                           fmt::format("Sweep {} was superseded by sweep {}.", source, *successor));
  }
  pull.fetch();
  publishFrom(pull, sweep);
}

}  // namespace sweepd::github
