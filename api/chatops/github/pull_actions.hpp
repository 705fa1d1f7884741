#pragma once

#include "api/chatops/github/pull_context.hpp"

namespace sweepd::github {

/// Starts, reuses or cancels its sweep, or publishes its results.
void actOnChange(PullContext& pull, PullAction action);

/// Obeys a comment's command and answers it.
void runCommentCommand(PullContext& pull, ChatCommand command, int64_t comment);

}  // namespace sweepd::github
