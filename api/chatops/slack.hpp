#pragma once

#include "api/context.hpp"
#include "api/http/client.hpp"
#include "store/chat.hpp"

namespace sweepd::slack {

/// Signed with the secret, within five minutes of `now`.
bool isAuthentic(const std::string& secret, const std::string& timestamp,
                 const std::string& signature, const std::string& body, int64_t now);

/// The reply that Slack must have within three seconds. A command that may take longer is stored,
/// and answered later.
Json answer(Context& context, const http::Parameters& form, const std::string& signature);
void process(Context& context, const Delivery& delivery);

/// `address` holds the `channel` and `response_url` of the command.
void queueMessage(Database& db, const Json& address, const std::string& markdown, bool late);
http::Call call(const SlackSettings& settings, const Json& message);

}  // namespace sweepd::slack
