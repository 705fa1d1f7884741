#pragma once

#include <functional>
#include <optional>

#include "api/chatops/conversation/command.hpp"
#include "api/commands/context.hpp"

/// Carries out chat commands, the same way wherever they come from.
namespace sweepd {

struct ChatReply {
  bool ok = false;
  std::string text;
  /// For a bot: what the API would have answered.
  Json outcome;
  /// The one that the reply is about.
  std::optional<SweepId> sweep;
};

/// A refusal becomes a reply. What is thrown is worth another try.
ChatReply runChatCommand(Context& context, const ChatCommand& command, const Caller& caller);

/// Runs `step`, and turns a refusal of any kind into the reply.
ChatReply replyOrRefusal(const std::function<ChatReply()>& step);
/// For a command that may have become pointless, which then is no error.
void ignoringRefusal(const std::function<void()>& step);

/// Without its `ref`.
ReuseRequest reuseRequestOf(const ChatCommand& command, PullNumber pr, const std::string& actor);
ChatReply replyToReuse(const Context& context, const Sweep& sweep);

/// The body of a request to sweep the changelog's new entries.
Json changelogSweepBody(const std::optional<PullRequest>& pull, const std::string& ref,
                        const std::string& base);

}  // namespace sweepd
