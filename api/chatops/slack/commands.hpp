#pragma once

#include "api/commands/context.hpp"
#include "api/http/message.hpp"

/// Slack's slash commands.
namespace sweepd::slack {

/// Signed with the secret, within five minutes of `now`.
bool isAuthentic(const http::Request& request, const std::string& secret, Time now);

/// The reply that Slack must have within three seconds. A command that may take longer is stored,
/// and answered later. `key` is the same when Slack repeats a command.
Json answer(Context& context, const SlackSettings& settings, const http::Parameters& form,
            const std::string& key);

/// Carries out a stored command.
void process(Context& context, const Delivery& delivery);

}  // namespace sweepd::slack
