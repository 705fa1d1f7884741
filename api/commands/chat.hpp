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
  /// Counts in place of the branch's tip, if the repository has it.
  std::optional<std::string> baseCommit;
};

struct FetchedPull {
  std::string headMessage;
  std::string baseCommit;
};

class ChatCommands : public CommandInterface {
 public:
  /// One transaction on deliveries, pull requests and the outbox.
  virtual void change(const std::function<void(ChatChanges&)>& change) = 0;
  /// Fetches a pull request and its base branch.
  virtual FetchedPull fetchPull(const PullToFetch& pull) = 0;
};

}  // namespace sweepd
