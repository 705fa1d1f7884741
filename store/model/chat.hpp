#pragma once

#include "store/model/reuse.hpp"

namespace sweepd {

enum class DeliveryKind {
  IssueComment,
  PullRequest,
  SlackCommand,
  /// sweepd's own: a sweep has ended for which a merged pull request waits.
  AwaitedSweep,
};

constexpr auto namesOf(DeliveryKind /*tag*/) {
  return std::to_array<Named<DeliveryKind>>({
      {DeliveryKind::IssueComment, "issue_comment"},
      {DeliveryKind::PullRequest, "pull_request"},
      {DeliveryKind::SlackCommand, "slack"},
      {DeliveryKind::AwaitedSweep, "awaited_sweep"},
  });
}

/// What GitHub or Slack sent. It is stored before it is acted on.
struct Delivery {
  Id<Delivery> id;
  std::string guid;
  DeliveryKind kind = DeliveryKind::PullRequest;
  Json payload;
  bool done = false;
  int64_t tries = 0;
  Time nextAt;
  Time at;
  DamagedColumns damaged;
};

/// A request to reuse a sweep, which holds for later pushes too.
struct StandingReuse {
  int64_t comment = 0;  ///< 0 for a request from Slack or the API
  std::string head;     ///< at the time of the comment
  ReuseRequest request;
  std::optional<SweepId> sweep;  ///< the one that the request made at `head`

  static void fields(auto& self, auto&& field) {
    field("comment", self.comment);
    field("head", self.head);
    field("body", self.request);
    field("sweep", self.sweep);
  }
};

/// What decides whether a pull request is swept. Polling learns of events by its changes.
struct PullState {
  std::string head;
  std::string baseBranch;
  Strings labels;
  bool open = true;
  bool draft = false;

  bool operator==(const PullState&) const = default;
  static void fields(auto& self, auto&& field) {
    field("head", self.head);
    field("base", self.baseBranch);
    field("labels", self.labels);
    field("open", self.open);
    field("draft", self.draft);
  }
};

/// The last change of a pull request that sweepd acted on.
struct HandledChange {
  PullState state;
  std::string updatedAt;
  bool wasPolled = false;
  std::string headSince;  ///< `updatedAt` of the first change with this head

  static void fields(auto& self, auto&& field) {
    field("state", self.state);
    field("updated_at", self.updatedAt);
    field("polled", self.wasPolled);
    field("head_since", self.headSince);
  }
};

enum class MergeOutcome { Pending, Published, Unpublished };

constexpr auto namesOf(MergeOutcome /*tag*/) {
  using enum MergeOutcome;
  return std::to_array<Named<MergeOutcome>>(
      {{Pending, "pending"}, {Published, "published"}, {Unpublished, "unpublished"}});
}

/// Into `base-branch`.
struct Merge {
  std::string commit;
  MergeOutcome outcome = MergeOutcome::Pending;

  static void fields(auto& self, auto&& field) {
    field("commit", self.commit);
    field("outcome", self.outcome);
  }
};

/// The command that sweepd last took from a comment, so that polls and webhooks obey it once.
struct SeenCommand {
  std::string line;
  bool wasPolled = false;
};

struct PullRequest {
  PullNumber id;
  std::optional<std::string> head;  ///< absent until GitHub has told of it
  std::optional<std::string> baseBranch;
  Strings labels;
  bool fromFork = false;
  bool open = true;
  std::string updatedAt;                      ///< GitHub's, to recognise a late event
  std::optional<std::string> approvedCommit;  ///< the one commit of a fork that may run
  std::optional<StandingReuse> standingReuse;
  std::optional<int64_t> ownComment;
  std::string notice;  ///< the last thing sweepd had to say, shown in its comment
  bool draft = false;
  std::optional<HandledChange> handled;
  std::optional<Merge> merge;
  DamagedColumns damaged;

  [[nodiscard]] bool headMayRun() const { return !fromFork || approvedCommit == head; }
  /// What its sweeps measure now.
  [[nodiscard]] std::optional<std::string> commit() const { return merge ? merge->commit : head; }
};

/// A message in the outbox.
struct Outgoing {
  Id<Outgoing> id;
  std::string target;  ///< github, slack or a webhook; one target's outage holds up no other
  /// A newer message on the same topic replaces an unsent one.
  std::optional<std::string> topic;
  Json message;
  int64_t tries = 0;
  Time nextAt;
  Time at;
  std::optional<Time> droppedAt;  ///< it then waits for an operator
  std::string error;
  DamagedColumns damaged;
};

}  // namespace sweepd
