#pragma once

#include "api/chatops/conversation/command.hpp"
#include "api/commands/context.hpp"

namespace sweepd::github {

/// Acts on one stored delivery. It is safe to repeat, and throws when that is worth a try.
void process(Context& context, const Delivery& delivery);

/// For a command from Slack or a bot: brings the pull request that it names up to date from GitHub,
/// and gives the caller with its base commit.
Caller withPullOf(Context& context, const ChatCommand& command, const Caller& caller);

}  // namespace sweepd::github
