#include "api/chatops/github/events.hpp"

#include "api/chatops/github/merges.hpp"
#include "api/chatops/github/pull_actions.hpp"
#include "api/chatops/github/questions.hpp"
#include "recipes/base/format.hpp"
#include "store/queries/chat.hpp"

namespace sweepd::github {
namespace {

class EventHandler {
 public:
  EventHandler(Context& context, const GitHubSettings& settings, const Delivery& delivery)
      : context_(context),
        settings_(settings),
        sender_(senderOf(delivery.payload)),
        caller_{.name = sender_.empty() ? "github" : "github:" + sender_,
                .requestKey = "github " + delivery.guid,
                .actsForAllTeams = true} {}

  void onComment(const CommentEvent& comment) {
    if (!settings_.takesCommands || comment.author == settings_.login ||
        comment.text.starts_with(kMarker))
      return;
    const std::string line = comment.action == CommentAction::Deleted
                                 ? ""
                                 : commandLineIn(comment.text, settings_.commandPrefix);
    if (!line.empty() && !isNewCommand(comment, line)) return;
    if (comment.action != CommentAction::Created) withdrawReuse(comment);
    auto command = parseCommand(line, settings_.commandPrefix);
    if (!command) return;

    caller_.name = "github:" + comment.author;
    caller_.actsForAllTeams = false;
    if (mayCommand(comment)) {
      const PullDescription present = presentPull(comment.pull);
      const bool mayPrecedePush =
          !comment.writtenAt.empty() && comment.writtenAt < headSince(present);
      if (command->acceptChanged && mayPrecedePush) {
        command->usage =
            "`--accept-changed` may have been written before the last push. Look at the present "
            "head, and ask again.";
      }
      PullContext pull = contextOf(present);
      runCommentCommand(pull, *command, comment.id);
    } else {
      context_.chat.change(
          [&](ChatChanges& changes) { queueReaction(changes, comment.id, false); });
    }
    context_.chat.change([&](ChatChanges& changes) {
      changes.markCommandSeen(comment.id, {line, comment.action == CommentAction::Polled});
    });
  }

  void onPullRequest(const PullEvent& event) {
    const PullDescription present = withMergeCommit(presentState(event.pull));
    const std::string since = headSince(present);
    PullContext pull = contextOf(present);
    const auto action = actionToTake(event, present, pull.pull().handled);
    if (!action) return;
    actOnChange(pull, *action);
    const bool wasPolled =
        event.action == PullAction::Polled || event.action == PullAction::Relabeled;
    pull.update([&](PullRequest& stored) {
      stored.handled = {present.state, present.updatedAt, wasPolled, since};
    });
  }

  void onAwaitedSweep(const Json& payload) {
    const PullNumber number(integerOf(field(payload, "pull_request"), "number"));
    PullContext pull(context_, settings_, caller_, number);
    // An earlier release did not record merges.
    if (!pull.pull().merge) pull.remember(presentPull(number));
    if (pull.pull().merge) publishMergeFrom(pull, SweepId(integerOf(payload, "sweep_id")));
  }

 private:
  PullContext contextOf(const PullDescription& present) {
    PullContext pull(context_, settings_, caller_, present.number);
    pull.remember(present);
    return pull;
  }

  /// The earliest time, by GitHub's clock, at which the pull request is known to have had its head.
  std::string headSince(const PullDescription& present) {
    const PullRequest known =
        context_.readers.read([&](Database& db) { return store::pullRequest(db, present.number); });
    const std::string& head = present.state.head;
    if (known.handled && known.handled->state.head == head) return known.handled->headSince;
    return known.head == head ? known.updatedAt : present.updatedAt;
  }

  /// The head stands in for a merge commit that a delivery does not name, so GitHub is asked.
  PullDescription withMergeCommit(const PullDescription& pull) {
    if (pull.mergeCommit != pull.state.head) return pull;
    const auto asked = askForPull(context_, settings_, pull.number);
    return asked && asked->mergeCommit ? *asked : pull;
  }

  /// A poll and a webhook may both bring one change.
  static std::optional<PullAction> actionToTake(const PullEvent& event,
                                                const PullDescription& present,
                                                const std::optional<HandledChange>& handled) {
    const auto unseen =
        actionBetween(handled ? std::optional(handled->state) : std::nullopt, present.state);
    if (event.action == PullAction::Polled) return unseen;
    const bool isCovered = handled && !unseen && handled->updatedAt >= event.pull.updatedAt;
    const bool cameOtherWay =
        handled && handled->wasPolled != (event.action == PullAction::Relabeled);
    return isCovered && cameOtherWay ? std::nullopt : std::optional(event.action);
  }

  bool isNewCommand(const CommentEvent& comment, const std::string& line) {
    const auto seen =
        context_.readers.read([&](Database& db) { return store::seenCommand(db, comment.id); });
    const bool wasSeen = seen && seen->line == line;
    if (comment.action == CommentAction::Polled) return !wasSeen;
    if (wasSeen && seen->wasPolled) return false;
    if (comment.action == CommentAction::Created) return true;
    // Mending a typo elsewhere in a comment must not repeat its command, and another's edit is
    // none.
    if (sender_ == comment.author &&
        line != commandLineIn(comment.textBeforeEdit, settings_.commandPrefix))
      return true;
    context_.chat.change(
        [&](ChatChanges& changes) { changes.markCommandSeen(comment.id, {line}); });
    return false;
  }

  bool mayCommand(const CommentEvent& comment) {
    if (settings_.associations && !contains(*settings_.associations, comment.association))
      return false;
    return askWhetherMayCommand(context_, settings_, comment.author);
  }

  PullDescription presentPull(PullNumber number) {
    auto pull = askForPull(context_, settings_, number);
    if (!pull)
      throw std::runtime_error(
          fmt::format("GitHub does not show pull request {} to sweepd", number));
    caller_.isAtHead = true;
    return std::move(*pull);
  }

  /// Deliveries come in any order, and GitHub's times are whole seconds.
  PullDescription presentState(const PullDescription& delivered) {
    const PullRequest known = context_.readers.read(
        [&](Database& db) { return store::pullRequest(db, delivered.number); });
    if (!known.head) return delivered;
    if (delivered.updatedAt > known.updatedAt) {
      caller_.isAtHead = true;
      return delivered;
    }
    const PullState& state = delivered.state;
    const bool isOfSameSecond = delivered.updatedAt == known.updatedAt;
    const PullState stored{*known.head, known.baseBranch.value_or(""), known.labels, known.open,
                           known.draft};
    if (isOfSameSecond && state == stored) return delivered;
    try {
      return presentPull(delivered.number);
    } catch (const std::runtime_error&) {
      if (!isOfSameSecond || context_.isStopping()) throw;
      return delivered;
    }
  }

  void withdrawReuse(const CommentEvent& comment) {
    const PullRequest known =
        context_.readers.read([&](Database& db) { return store::pullRequest(db, comment.pull); });
    if (!known.standingReuse || known.standingReuse->comment != comment.id) return;
    context_.chat.change([&](ChatChanges& changes) {
      changes.changePull(comment.pull, [](PullRequest& pull) { pull.standingReuse.reset(); });
    });
  }

  Context& context_;
  const GitHubSettings& settings_;
  std::string sender_;
  Caller caller_;
};

}  // namespace

void process(Context& context, const Delivery& delivery) {
  const auto settings = context.settings();
  if (!settings->github) throw InputError("GitHub is no longer configured");
  EventHandler handler(context, *settings->github, delivery);
  if (delivery.kind == DeliveryKind::AwaitedSweep) return handler.onAwaitedSweep(delivery.payload);
  if (delivery.kind == DeliveryKind::IssueComment) {
    if (const auto comment = readCommentEvent(delivery.payload)) handler.onComment(*comment);
  } else if (const auto event = readPullEvent(delivery.payload, *settings->github)) {
    handler.onPullRequest(*event);
  }
}

Caller withPullOf(Context& context, const ChatCommand& command, const Caller& caller) {
  using enum ChatVerb;
  const auto settings = context.settings();
  const bool needsPull =
      !command.usage && contains(std::array{Run, Plan, Reuse, Approve}, command.verb);
  if (!settings->github || !command.pr || !needsPull) return caller;
  const auto present = askForPull(context, *settings->github, *command.pr);
  if (!present) return caller;
  PullContext pull(context, *settings->github, caller, present->number);
  pull.remember(*present);
  pull.fetch();
  return pull.caller();
}

}  // namespace sweepd::github
