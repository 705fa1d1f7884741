#pragma once

#include "api/commands/context.hpp"

namespace sweepd {

/// Turns what has changed on GitHub into deliveries, as its webhooks would bring them. Each request
/// has an ETag, so an idle repository costs no rate limit.
class GitHubPoller {
 public:
  explicit GitHubPoller(Context& context) : context_(context) {}

  void pollIfDue();

 private:
  Context& context_;
  Time nextPollAt_;
  std::map<std::string, std::string> etags_;  ///< by path
  std::string lastError_;
};

}  // namespace sweepd
