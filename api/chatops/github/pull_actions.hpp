#pragma once

#include "api/chatops/conversation/conversation.hpp"
#include "api/chatops/github/messages.hpp"
#include "api/chatops/github/payloads.hpp"

namespace sweepd::github {

/// What sweepd does for one pull request while it acts on one delivery.
class PullActions {
 public:
  /// Stores the description as the pull request's present state.
  PullActions(Context& context, const GitHubSettings& settings, Caller caller,
              const PullDescription& present);

  [[nodiscard]] const PullRequest& pull() const { return pull_; }
  [[nodiscard]] bool asksForSweep() const;

  /// Obeys a comment's command and answers it.
  void runCommentCommand(ChatCommand command, int64_t comment);
  /// As in InferenceX, a standing request to reuse spares a push its sweep, and a label always
  /// starts one.
  void sweepHead(bool mayReuse);
  void cancelSweeps(std::optional<SweepId> except = std::nullopt);
  /// Publishes the results of a merged pull request, and cancels what else runs.
  void close(const PullDescription& closed);

 private:
  void update(const std::function<void(PullRequest&)>& change);
  /// Gives the head commit's message.
  std::string fetch(const std::optional<std::string>& baseCommit = std::nullopt);
  /// In sweepd's comment.
  void say(const std::string& notice, const std::optional<CommitStatus>& status = std::nullopt);
  std::vector<Sweep> sweeps();

  ChatReply repeatReuse(const StandingReuse& standing);
  void startSweep(const std::string& notice);
  ChatReply publishAtMerge(const std::optional<std::string>& mergeCommit);

  Context& context_;
  Caller caller_;
  std::string head_;
  PullRequest pull_;
};

}  // namespace sweepd::github
