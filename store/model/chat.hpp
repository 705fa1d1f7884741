#pragma once

#include "store/model/reuse.hpp"

namespace sweepd {

enum class DeliveryKind { IssueComment, PullRequest, SlackCommand };

constexpr auto namesOf(DeliveryKind /*tag*/) {
  return std::to_array<Named<DeliveryKind>>({
      {DeliveryKind::IssueComment, "issue_comment"},
      {DeliveryKind::PullRequest, "pull_request"},
      {DeliveryKind::SlackCommand, "slack"},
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

/// A comment's request to reuse a sweep, which holds for later pushes too.
struct StandingReuse {
  int64_t comment = 0;
  std::string head;  ///< at the time of the comment
  ReuseRequest request;

  static void fields(auto& self, auto&& field) {
    field("comment", self.comment);
    field("head", self.head);
    field("body", self.request);
  }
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
  DamagedColumns damaged;

  [[nodiscard]] bool headMayRun() const { return !fromFork || approvedCommit == head; }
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
  DamagedColumns damaged;
};

}  // namespace sweepd
