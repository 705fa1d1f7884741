#include "api/chatops/github/pull_context.hpp"

#include "api/chatops/github/questions.hpp"
#include "store/queries/chat.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd::github {

PullContext::PullContext(Context& context, const GitHubSettings& settings, Caller caller,
                         PullNumber number)
    : context_(context),
      settings_(settings),
      caller_(std::move(caller)),
      pull_(context.readers.read([&](Database& db) { return store::pullRequest(db, number); })) {}

bool PullContext::targetsBaseBranch() const {
  const std::string configured = context_.settings()->baseBranch;
  const std::string own = pull_.baseBranch.value_or(configured);
  return configured == own || configured == settings_.remote + "/" + own;
}

void PullContext::remember(const PullDescription& present) {
  update([&](PullRequest& pull) {
    if (pull.head != present.state.head) pull.notice.clear();
    pull.head = present.state.head;
    pull.baseBranch = unlessEmpty(present.state.baseBranch);
    pull.labels = present.state.labels;
    pull.open = present.state.open;
    pull.draft = present.state.draft;
    pull.fromFork = present.isFromFork;
    pull.updatedAt = present.updatedAt;
  });
  if (!present.mergeCommit || pull_.merge || !targetsBaseBranch()) return;
  update([&](PullRequest& pull) { pull.merge = {*present.mergeCommit}; });
}

void PullContext::update(const std::function<void(PullRequest&)>& change) {
  context_.chat.change([&](ChatChanges& changes) { pull_ = changes.changePull(pull_.id, change); });
}

FetchedPull PullContext::fetch() {
  PullToFetch wanted{pull_.id, head(), pull_.baseBranch.value_or(context_.settings()->baseBranch)};
  if (pull_.merge) {
    wanted.mergeCommit = pull_.merge->commit;
    for (const auto& sweep : sweeps()) {
      if (!wanted.sweptBase && sweep.spec.commit == head())
        wanted.sweptBase = sweep.spec.request.base();
    }
  }
  FetchedPull fetched = context_.chat.fetchPull(wanted);
  caller_.baseCommit = fetched.baseCommit;
  return fetched;
}

void PullContext::say(const std::string& notice, const std::optional<CommitStatus>& status) {
  context_.chat.change([&](ChatChanges& changes) { queueNotice(changes, notice, status); });
}

void PullContext::concludeMerge(MergeOutcome outcome, const std::string& notice,
                                const CommitStatus& status) {
  const bool isNewlyUnpublished =
      outcome == MergeOutcome::Unpublished && pull_.merge.value().outcome != outcome;
  // One transaction, since a sweep's announcement replaces the status until the outcome is stored.
  context_.chat.change([&](ChatChanges& changes) {
    changes.changePull(pull_.id, [&](PullRequest& pull) { pull.merge.value().outcome = outcome; });
    if (isNewlyUnpublished) changes.countUnpublishedMerge();
    queueNotice(changes, notice, status);
  });
}

void PullContext::queueNotice(ChatChanges& changes, const std::string& notice,
                              const std::optional<CommitStatus>& status) {
  pull_ = changes.changePull(pull_.id, [&](PullRequest& pull) {
    pull.notice = withCommandPrefix(notice, settings_.commandPrefix);
  });
  queueComment(changes, pull_.id);
  if (status) queueStatus(changes, head(), *status);
}

std::vector<Sweep> PullContext::sweeps() {
  return context_.readers.read(
      [&](Database& db) { return store::listSweeps(db, {.pr = pull_.id}); });
}

void PullContext::cancelSweeps(std::optional<SweepId> except) {
  for (const auto& sweep : sweeps()) {
    if (sweep.isActive() && sweep.id != except)
      ignoringRefusal([&] { context_.sweeps.cancel(sweep.id, caller_); });
  }
}

std::optional<StandingReuse> PullContext::standingReuse() {
  // No poll shows that a comment was deleted.
  if (pull_.standingReuse && pull_.standingReuse->comment != 0 && settings_.pollInterval) {
    const auto text = askForComment(context_, settings_, pull_.standingReuse->comment);
    const auto command = parseCommand(text.value_or(""), settings_.commandPrefix);
    if (!command || command->verb != ChatVerb::Reuse)
      update([](PullRequest& pull) { pull.standingReuse.reset(); });
  }
  return pull_.standingReuse;
}

ChatReply PullContext::repeatReuse(const StandingReuse& standing) {
  ReuseRequest request = standing.request;
  request.ref = head();
  // Whoever accepted changed inputs saw those of one moment, which that request's sweep holds.
  if (request.acceptChanged && standing.head == head()) {
    const auto accepted =
        context_.readers.read([&](Database& db) { return db.find(standing.sweep); });
    if (accepted && !accepted->is(SweepState::Cancelled)) return replyToReuse(context_, *accepted);
  }
  if (standing.head != head() || standing.sweep) request.acceptChanged = false;
  if (!pull_.headMayRun() && !pull_.merge) request.fill = false;
  return replyOrRefusal(
      [&] { return replyToReuse(context_, context_.sweeps.reuse(request, caller_)); });
}

}  // namespace sweepd::github
