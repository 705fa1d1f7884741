#include "api/chatops/github/pull_actions.hpp"

#include "api/chatops/conversation/pull_reuse.hpp"
#include "api/chatops/conversation/report.hpp"
#include "api/chatops/github/merges.hpp"
#include "recipes/changelog/labels.hpp"

namespace sweepd::github {
namespace {

/// sweepd's comment shows the pull request's newest sweep anyway.
bool isAnsweredByComment(const ChatCommand& command) {
  using enum ChatVerb;
  return !command.sweep && contains(std::array{Run, Status, Retry, Cancel}, command.verb);
}

bool hasPrimaryLabel(const PullRequest& pull) {
  return std::ranges::any_of(pull.labels, [](const std::string& label) {
    return labelScope({label}).primary.has_value();
  });
}

bool isSkippedDraft(PullContext& pull) {
  if (!pull.pull().draft) return false;
  const auto& setting = pull.settings().sweepsDrafts;
  return setting ? !*setting : !pull.context().chat.sweepsDraftsAt(pull.head());
}

bool isSweptAlready(PullContext& pull) {
  const auto sweeps = pull.sweeps();
  return !sweeps.empty() && sweeps.front().isActive() &&
         sweeps.front().spec.commit == pull.head() &&
         sweepLabelsAmong(sweeps.front().spec.request.labels()) ==
             sweepLabelsAmong(pull.pull().labels);
}

void startSweep(PullContext& pull, const std::string& notice) {
  const bool mayRun =
      pull.pull().headMayRun() && (!pull.pull().fromFork || runsForks(pull.context()));
  if (!mayRun) {
    pull.cancelSweeps();
    return pull.say(
        notice + report::approvalNeeded(),
        CommitStatus{CommitState::Pending, "Waiting for a maintainer to approve this commit"});
  }
  if (isSweptAlready(pull)) return;
  const ChatReply reply = replyOrRefusal([&] {
    pull.context().sweeps.submit(
        changelogSweepBody(pull.pull(), pull.head(), pull.caller().baseCommit.value_or("")),
        pull.caller());
    return ChatReply{.ok = true};
  });
  if (reply.ok) return pull.say(std::string(trim(notice)));
  pull.say(notice + reply.text,
           CommitStatus{CommitState::Error, "The sweep was refused; sweepd's comment says why"});
}

std::optional<std::string> reasonNotToSweep(PullContext& pull, const FetchedPull& fetched) {
  if (!pull.targetsBaseBranch())
    return "Labels start no sweep here, since this is not for the branch `" +
           pull.context().settings()->baseBranch + "`.";
  if (mentions(fetched.headMessage, "[skip-sweep]"))
    return "No sweep runs for this commit, since its message says `[skip-sweep]`.";
  if (!fetched.changesChangelog)
    return "There is nothing to sweep, since this adds no entry to the changelog.";
  if (isSkippedDraft(pull)) return "No sweep runs while this is a draft.";
  return std::nullopt;
}

/// As in InferenceX, a standing request to reuse spares a push its sweep, and a label always starts
/// one.
void sweepHead(PullContext& pull, bool mayReuse) {
  if (!pull.pull().open) return;
  const auto standing = mayReuse ? pull.standingReuse() : std::nullopt;
  const bool asksForSweep = hasPrimaryLabel(pull.pull());
  if (!asksForSweep && !standing) return;
  const FetchedPull fetched = pull.fetch();

  std::string notice;
  if (standing) {
    const ChatReply reply = pull.repeatReuse(*standing);
    if (reply.ok) return pull.say(reply.text);
    notice = "The request to reuse a sweep no longer holds. " + reply.text + "\n\n";
  }
  const auto reason = asksForSweep ? reasonNotToSweep(pull, fetched) : std::nullopt;
  if (asksForSweep && !reason) return startSweep(pull, notice);
  if (reason) pull.cancelSweeps();
  const CommitStatus unmeasured{CommitState::Failure,
                                "The reused sweep did not measure this commit's points"};
  pull.say(notice + reason.value_or(""), standing ? std::optional(unmeasured) : std::nullopt);
}

}  // namespace

void actOnChange(PullContext& pull, PullAction action) {
  if (!pull.pull().open) return pull.pull().merge ? publishMerge(pull) : pull.cancelSweeps();
  if (action == PullAction::Unlabeled && !hasPrimaryLabel(pull.pull())) return pull.cancelSweeps();
  const bool isOfLabel = action == PullAction::Labeled || action == PullAction::Unlabeled ||
                         action == PullAction::Relabeled;
  sweepHead(pull, /*mayReuse=*/!isOfLabel);
}

void runCommentCommand(PullContext& pull, ChatCommand command, int64_t comment) {
  pull.fetch();
  // The comment's own pull request and head count, whatever it names.
  command.pr = pull.pull().id;
  command.ref.reset();
  command.comment = comment;
  const ChatReply reply = runChatCommand(pull.context(), command, pull.caller());
  if (reply.ok && command.verb == ChatVerb::Run)
    pull.update([](PullRequest& stored) { stored.standingReuse.reset(); });
  pull.say(reply.ok && isAnsweredByComment(command) ? "" : reply.text);
  pull.context().chat.change(
      [&](ChatChanges& changes) { queueReaction(changes, comment, reply.ok); });
  if (reply.ok && command.verb == ChatVerb::Approve) sweepHead(pull, /*mayReuse=*/true);
}

}  // namespace sweepd::github
