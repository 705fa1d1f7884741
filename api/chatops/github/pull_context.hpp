#pragma once

#include "api/chatops/conversation/conversation.hpp"
#include "api/chatops/github/messages.hpp"
#include "api/chatops/github/payloads.hpp"

namespace sweepd::github {

/// One pull request while sweepd acts on one delivery.
class PullContext {
 public:
  /// Takes the pull request as it is stored.
  PullContext(Context& context, const GitHubSettings& settings, Caller caller, PullNumber number);

  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] const GitHubSettings& settings() const { return settings_; }
  [[nodiscard]] const Caller& caller() const { return caller_; }
  [[nodiscard]] const PullRequest& pull() const { return pull_; }
  [[nodiscard]] std::string head() const { return pull_.head.value_or(""); }
  /// Only such a pull request is swept by label, and published.
  [[nodiscard]] bool targetsBaseBranch() const;

  /// Stores the description as its present state.
  void remember(const PullDescription& present);
  void update(const std::function<void(PullRequest&)>& change);
  /// The caller then knows the base commit.
  FetchedPull fetch();

  /// In sweepd's comment.
  void say(const std::string& notice, const std::optional<CommitStatus>& status = std::nullopt);
  /// Stores what came of the merge, and says so.
  void concludeMerge(MergeOutcome outcome, const std::string& notice, const CommitStatus& status);
  /// Newest first.
  std::vector<Sweep> sweeps();
  void cancelSweeps(std::optional<SweepId> except = std::nullopt);

  /// Unless its comment was deleted or changed meanwhile.
  std::optional<StandingReuse> standingReuse();
  /// At the present head.
  ChatReply repeatReuse(const StandingReuse& standing);

 private:
  void queueNotice(ChatChanges& changes, const std::string& notice,
                   const std::optional<CommitStatus>& status);

  Context& context_;
  const GitHubSettings& settings_;
  Caller caller_;
  PullRequest pull_;
};

}  // namespace sweepd::github
