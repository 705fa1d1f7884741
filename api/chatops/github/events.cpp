#include "api/chatops/github/events.hpp"

#include "api/chatops/github/pull_actions.hpp"
#include "recipes/changelog/labels.hpp"
#include "store/queries/chat.hpp"

namespace sweepd::github {
namespace {

class EventHandler {
 public:
  EventHandler(Context& context, const GitHubSettings& settings, const Delivery& delivery)
      : context_(context),
        settings_(settings),
        sender_(senderOf(delivery.payload)),
        caller_{.name = "github:" + sender_, .requestKey = "github " + delivery.guid} {}

  void onComment(const CommentEvent& comment) {
    const bool isOurs = comment.author == settings_.login || comment.text.starts_with(kMarker);
    if (isOurs || !contains(settings_.associations, comment.association)) return;

    const auto command =
        comment.action == CommentAction::Deleted ? std::nullopt : parseCommand(comment.text);
    if (comment.action != CommentAction::Created) {
      // Mending a typo elsewhere in a comment must not repeat its command.
      const bool isAuthorsNewCommand =
          sender_ == comment.author && command != parseCommand(comment.textBeforeEdit);
      if (command && !isAuthorsNewCommand) return;
      withdrawReuse(comment);
    }
    if (!command) return;

    caller_.name = "github:" + comment.author;
    const PullDescription present = askGitHub(comment.pull);
    PullActions(context_, settings_, caller_, present).runCommentCommand(*command, comment.id);
  }

  void onPullRequest(const PullEvent& event) {
    const PullDescription present = presentState(event.pull);
    PullActions actions(context_, settings_, caller_, present);
    if (event.action == PullAction::Closed && !present.isOpen) return actions.close(event.pull);
    if (event.isOfLabel() && !isSweepLabel(event.label)) return;
    if (event.action == PullAction::Unlabeled && !actions.asksForSweep()) {
      return actions.cancelSweeps();
    }
    actions.sweepHead(!event.isOfLabel());
  }

 private:
  PullDescription askGitHub(PullNumber number) {
    const http::Reply reply = send(context_, settings_, "GET", fmt::format("/pulls/{}", number));
    if (!reply.ok()) {
      const std::string reason = reply.status ? fmt::format("HTTP {}", *reply.status) : reply.error;
      throw std::runtime_error(
          fmt::format("GitHub does not give pull request {}: {}", number, reason));
    }
    caller_.isAtHead = true;
    return readPull(Json::parse(reply.body), number.number());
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

    const bool isOfSameSecond = delivered.updatedAt == known.updatedAt;
    if (isOfSameSecond && delivered.head == known.head && delivered.labels == known.labels) {
      return delivered;
    }
    try {
      return askGitHub(delivered.number);
    } catch (const std::runtime_error&) {
      if (!isOfSameSecond || context_.isStopping()) throw;
      return delivered;
    }
  }

  void withdrawReuse(const CommentEvent& comment) {
    context_.chat.change([&](ChatChanges& changes) {
      changes.changePull(comment.pull, [&](PullRequest& pull) {
        if (pull.standingReuse && pull.standingReuse->comment == comment.id) {
          pull.standingReuse.reset();
        }
      });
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
  if (delivery.kind == DeliveryKind::IssueComment) {
    if (const auto comment = readCommentEvent(delivery.payload)) handler.onComment(*comment);
  } else if (const auto event = readPullEvent(delivery.payload)) {
    handler.onPullRequest(*event);
  }
}

}  // namespace sweepd::github
