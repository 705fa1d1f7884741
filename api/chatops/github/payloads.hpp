#pragma once

#include "api/commands/settings.hpp"
#include "store/model/chat.hpp"

namespace sweepd::github {

struct PullDescription {
  PullNumber number;
  PullState state;  ///< with only the labels that are meant for sweepd, without their prefix
  bool isFromFork = false;
  std::optional<std::string> mergeCommit;  ///< once it is merged
  std::string updatedAt;
};

/// Throws InputError for one that names no pull request and commit. `number` stands in for its own.
PullDescription readPull(const Json& pull, const GitHubSettings& settings, int64_t number = 0);

/// Nothing for one that is not meant for sweepd.
std::optional<std::string> sweepLabelIn(const Json& label, const GitHubSettings& settings);

enum class PullAction {
  Pushed,
  Labeled,
  Unlabeled,
  Closed,
  /// It was opened, or became ready or a draft, or got another base.
  Changed,
  /// A poll saw it, and only its state tells what happened.
  Polled,
  /// A poll saw a label go and come back.
  Relabeled,
};

/// The `action` of the deliveries that polls make.
inline constexpr auto kPolledAction = "sweepd:polled";
inline constexpr auto kRelabeledAction = "sweepd:relabeled";

struct PullEvent {
  PullAction action = PullAction::Changed;
  PullDescription pull;
};

/// Nothing for an action or a label that sweepd does not follow.
std::optional<PullEvent> readPullEvent(const Json& payload, const GitHubSettings& settings);

/// What has happened since `earlier`, if anything has.
std::optional<PullAction> actionBetween(const std::optional<PullState>& earlier,
                                        const PullState& now);

enum class CommentAction { Created, Edited, Deleted, Polled };

struct CommentEvent {
  CommentAction action = CommentAction::Created;
  PullNumber pull;
  int64_t id = 0;
  std::string author;
  std::string association;
  std::string text;
  std::string textBeforeEdit;
  std::string writtenAt;
};

/// Nothing for a comment on an issue.
std::optional<CommentEvent> readCommentEvent(const Json& payload);

/// The login of whoever caused the event.
std::string senderOf(const Json& payload);
std::string repositoryNameOf(const Json& payload);

}  // namespace sweepd::github
