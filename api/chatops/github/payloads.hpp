#pragma once

#include <optional>
#include <string>

#include "recipes/base/text.hpp"
#include "store/model/ids.hpp"

/// What sweepd reads of the JSON that GitHub sends.
namespace sweepd::github {

struct PullDescription {
  PullNumber number;
  std::string head;
  std::string headRepository;
  std::optional<std::string> baseBranch;
  Strings labels;
  bool isOpen = true;
  bool isMerged = false;
  std::optional<std::string> mergeCommit;
  std::string updatedAt;
};

/// Throws InputError for one that names no pull request and commit. `number` stands in for its own.
PullDescription readPull(const Json& pull, int64_t number = 0);

enum class PullAction { Opened, Reopened, Pushed, Closed, Labeled, Unlabeled };

struct PullEvent {
  PullAction action = PullAction::Opened;
  PullDescription pull;
  std::string label;  ///< that was added or removed

  [[nodiscard]] bool isOfLabel() const {
    return action == PullAction::Labeled || action == PullAction::Unlabeled;
  }
};

/// Nothing for an action that sweepd does not follow.
std::optional<PullEvent> readPullEvent(const Json& payload);

enum class CommentAction { Created, Edited, Deleted };

struct CommentEvent {
  CommentAction action = CommentAction::Created;
  PullNumber pull;
  int64_t id = 0;
  std::string author;
  std::string association;
  std::string text;
  std::string textBeforeEdit;
};

/// Nothing for a comment on an issue.
std::optional<CommentEvent> readCommentEvent(const Json& payload);

/// The login of whoever caused the event.
std::string senderOf(const Json& payload);
std::string repositoryNameOf(const Json& payload);

}  // namespace sweepd::github
