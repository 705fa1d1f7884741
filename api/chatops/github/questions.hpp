#pragma once

#include "api/chatops/github/payloads.hpp"
#include "api/commands/context.hpp"

namespace sweepd::github {

// What sweepd asks GitHub before it acts. Each throws std::runtime_error when there is no answer.

/// Nothing when there is no such pull request.
std::optional<PullDescription> askForPull(Context& context, const GitHubSettings& settings,
                                          PullNumber number);
/// Whether the user may write to the repository now.
bool askWhetherMayCommand(Context& context, const GitHubSettings& settings,
                          const std::string& login);
/// Nothing when it was deleted.
std::optional<std::string> askForComment(Context& context, const GitHubSettings& settings,
                                         int64_t comment);

}  // namespace sweepd::github
