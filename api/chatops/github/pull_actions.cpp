#include "api/chatops/github/pull_actions.hpp"

#include <algorithm>

#include "api/chatops/conversation/report.hpp"
#include "recipes/changelog/labels.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd::github {
namespace {

Strings sweepLabelsAmong(Strings labels) {
  std::erase_if(labels, [](const auto& label) { return !isSweepLabel(label); });
  std::ranges::sort(labels);
  return labels;
}

/// sweepd's comment shows the pull request's newest sweep anyway.
bool isAnsweredByComment(const ChatCommand& command) {
  using enum ChatVerb;
  return !command.sweep && contains(std::array{Run, Status, Retry, Cancel}, command.verb);
}

std::optional<SweepId> findFullSweepAt(const std::vector<Sweep>& sweeps,
                                       const std::string& commit) {
  for (const auto& sweep : sweeps) {
    if (sweep.spec.commit == commit && sweep.spec.scope == SweepScope::Full &&
        sweep.is(SweepState::Succeeded)) {
      return sweep.id;
    }
  }
  return std::nullopt;
}

}  // namespace

PullActions::PullActions(Context& context, const GitHubSettings& settings, Caller caller,
                         const PullDescription& present)
    : context_(context),
      caller_(std::move(caller)),
      head_(present.head),
      pull_{.id = present.number} {
  update([&](PullRequest& pull) {
    if (pull.head != present.head) pull.notice.clear();
    pull.head = present.head;
    pull.baseBranch = present.baseBranch;
    pull.fromFork = lowercase(present.headRepository) != lowercase(settings.repository);
    pull.open = present.isOpen;
    pull.updatedAt = present.updatedAt;
    pull.labels = present.labels;
  });
}

bool PullActions::asksForSweep() const {
  return std::ranges::any_of(pull_.labels, [](const std::string& label) {
    return labelScope({label}).primary.has_value();
  });
}

void PullActions::runCommentCommand(ChatCommand command, int64_t comment) {
  fetch();
  // The comment's own pull request and head count, whatever it names.
  command.pr = pull_.id;
  command.ref.reset();
  const ChatReply reply = runChatCommand(context_, command, caller_);

  if (reply.ok && command.verb == ChatVerb::Reuse) {
    update([&](PullRequest& pull) {
      pull.standingReuse = {comment, head_, reuseRequestOf(command, pull.id, caller_.name)};
    });
  }
  if (reply.ok && command.verb == ChatVerb::Run) {
    update([](PullRequest& pull) { pull.standingReuse.reset(); });
  }
  say(reply.ok && isAnsweredByComment(command) ? "" : reply.text);
  context_.chat.change([&](ChatChanges& changes) { queueReaction(changes, comment, reply.ok); });
  if (reply.ok && command.verb == ChatVerb::Approve) sweepHead(true);
}

void PullActions::sweepHead(bool mayReuse) {
  const auto standing = mayReuse ? pull_.standingReuse : std::nullopt;
  if (!pull_.open || (!asksForSweep() && !standing)) return;

  const std::string message = fetch();
  if (!standing && mentions(message, "[skip-sweep]")) {
    cancelSweeps();
    return say("No sweep runs for this commit, since its message says `[skip-sweep]`.");
  }
  if (!standing) return startSweep("");

  const ChatReply reply = repeatReuse(*standing);
  if (reply.ok) return say(reply.text);
  const std::string notice = "The request to reuse a sweep no longer holds. " + reply.text;
  if (asksForSweep()) return startSweep(notice + "\n\n");
  say(notice,
      CommitStatus{CommitState::Failure, "The reused sweep did not measure this commit's points"});
}

void PullActions::startSweep(const std::string& notice) {
  if (!pull_.headMayRun()) {
    cancelSweeps();
    return say(
        notice + report::approvalNeeded(pull_),
        CommitStatus{CommitState::Pending, "Waiting for a maintainer to approve this commit"});
  }

  const auto newest =
      context_.readers.read([&](Database& db) { return store::newestSweep(db, pull_.id); });
  const bool runsAlready =
      newest && newest->isActive() && newest->spec.commit == head_ &&
      sweepLabelsAmong(newest->spec.request.labels()) == sweepLabelsAmong(pull_.labels);
  if (runsAlready) return;

  const ChatReply reply = replyOrRefusal([&] {
    context_.sweeps.submit(changelogSweepBody(pull_, head_, caller_.baseCommit.value_or("")),
                           caller_);
    return ChatReply{.ok = true};
  });
  if (reply.ok) return say(std::string(trim(notice)));
  say(notice + reply.text,
      CommitStatus{CommitState::Error, "The sweep was refused; sweepd's comment says why"});
}

ChatReply PullActions::repeatReuse(const StandingReuse& standing) {
  ReuseRequest request = standing.request;
  request.ref = head_;
  // Whoever accepted changed inputs saw those of one commit, and no later edit.
  if (standing.head != head_) request.acceptChanged = false;
  if (!pull_.headMayRun()) request.fill = false;
  return replyOrRefusal([&] { return requestReuse(context_, request, caller_); });
}

void PullActions::cancelSweeps(std::optional<SweepId> except) {
  for (const auto& sweep :
       context_.readers.read([&](Database& db) { return store::activeSweepsOf(db, pull_.id); })) {
    if (sweep.id != except) ignoringRefusal([&] { context_.sweeps.cancel(sweep.id, caller_); });
  }
}

void PullActions::close(const PullDescription& closed) {
  if (!closed.isMerged) return cancelSweeps();
  const ChatReply reply = replyOrRefusal([&] { return publishAtMerge(closed.mergeCommit); });
  if (!reply.text.empty()) say(reply.ok ? reply.text : "Nothing is published. " + reply.text);
  cancelSweeps(reply.sweep);
}

ChatReply PullActions::publishAtMerge(const std::optional<std::string>& mergeCommit) {
  const auto earlier = withoutSideSweeps(sweeps());
  if (earlier.empty() && !pull_.standingReuse) return {};
  // The base branch as it was before the merge.
  fetch(mergeCommit ? std::optional(*mergeCommit + "^1") : std::nullopt);

  ChatReply reused{
      .ok = false,
      .text = "No full sweep succeeded at the merged commit, and nobody asked to reuse one."};
  if (pull_.standingReuse) reused = repeatReuse(*pull_.standingReuse);
  const auto found = reused.ok ? reused.sweep : findFullSweepAt(earlier, head_);
  if (!found) return reused;

  const SweepId sweep = *found;
  bool stillRuns = false;
  context_.chat.change([&](ChatChanges& changes) { stillRuns = changes.publishAtEnd(sweep); });
  if (!stillRuns) context_.sweeps.publish(sweep, caller_);
  return {.ok = true,
          .text = fmt::format("The results of sweep {} are published{}.", sweep,
                              stillRuns ? " once its gaps have run" : ""),
          .sweep = sweep};
}

void PullActions::update(const std::function<void(PullRequest&)>& change) {
  context_.chat.change([&](ChatChanges& changes) { pull_ = changes.changePull(pull_.id, change); });
}

std::string PullActions::fetch(const std::optional<std::string>& baseCommit) {
  const std::string baseBranch = pull_.baseBranch.value_or(context_.settings()->baseBranch);
  FetchedPull fetched = context_.chat.fetchPull({pull_.id, head_, baseBranch, baseCommit});
  caller_.baseCommit = std::move(fetched.baseCommit);
  return std::move(fetched.headMessage);
}

void PullActions::say(const std::string& notice, const std::optional<CommitStatus>& status) {
  context_.chat.change([&](ChatChanges& changes) {
    pull_ = changes.changePull(pull_.id, [&](PullRequest& pull) { pull.notice = notice; });
    queueComment(changes, pull_.id);
    if (status) queueStatus(changes, head_, *status);
  });
}

std::vector<Sweep> PullActions::sweeps() {
  return context_.readers.read(
      [&](Database& db) { return store::listSweeps(db, {.pr = pull_.id}); });
}

}  // namespace sweepd::github
