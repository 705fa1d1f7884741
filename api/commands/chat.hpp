#pragma once

#include <functional>
#include <optional>
#include <string>

#include "api/commands/interface.hpp"
#include "store/changes/chat.hpp"

namespace sweepd {

struct PullToFetch {
  PullNumber number;
  std::string head;
  std::string baseBranch;
  std::optional<std::string> mergeCommit;
  /// The base of the merged head's newest sweep. After a fast-forward, git no longer shows it.
  std::optional<std::string> sweptBase;
};

struct FetchedPull {
  std::string headMessage;
  /// The base branch's tip, or after a merge its commit just before that.
  std::string baseCommit;
  bool changesChangelog = false;
};

class ChatCommands : public CommandInterface {
 public:
  /// One transaction on deliveries, pull requests and the outbox.
  virtual void change(const std::function<void(ChatChanges&)>& change) = 0;
  /// Fetches a pull request and its base branch.
  virtual FetchedPull fetchPull(const PullToFetch& pull) = 0;
  /// Whether InferenceX's own workflows sweep drafts at that commit.
  virtual bool sweepsDraftsAt(const std::string& commit) = 0;
};

}  // namespace sweepd
