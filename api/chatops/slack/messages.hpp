#pragma once

#include <string>

#include "api/commands/context.hpp"
#include "api/http/client.hpp"

/// What sweepd says to Slack.
namespace sweepd::slack {

/// Its name in the outbox.
inline constexpr auto kTarget = "slack";

enum class Audience { Caller, Channel };

/// The JSON of one message.
Json messageOf(const std::string& markdown, Audience audience);

enum class Occasion { Reply, SweepEnded };

void queueMessage(ChatChanges& changes, const SlackAddress& address, const std::string& markdown,
                  Occasion occasion);

/// Sends a message of the outbox.
http::Reply deliver(const Context& context, const Json& stored);

/// Slack reports most errors with HTTP 200, so the reply gets the status that fits.
http::Reply callMethod(const SlackSettings& settings, const std::string& method,
                       const std::string& token, const Json& body,
                       const std::function<bool()>& isAbandoned);

}  // namespace sweepd::slack
