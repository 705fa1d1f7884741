#pragma once

#include "api/context.hpp"
#include "api/http/client.hpp"

/// What sweepd says to GitHub.
namespace sweepd::github {

/// Opens sweepd's one comment on a pull request.
inline constexpr std::string_view kMarker = "<!-- sweepd -->";

/// `path` follows /repos/OWNER/NAME.
http::Call call(const GitHubSettings& settings, const std::string& method, const std::string& path,
                const Json& body = {});

/// These three only add to the outbox.
void queueComment(Database& db, int64_t pullRequest, int64_t delayMs);
/// A sweep of named keys says nothing of the changelog's entries, so it has a status of its own.
inline constexpr auto kStatus = "sweepd";
inline constexpr auto kSideStatus = "sweepd/keys";
void queueStatus(Database& db, const std::string& commit, const std::string& name,
                 const std::string& state, const std::string& description, const std::string& link);
void queueReaction(Database& db, int64_t commentId, const std::string& content);

/// Writes the comment as things stand now, so that an outage leaves no backlog of stale ones.
http::Reply sendComment(Context& context, int64_t pullRequest,
                        const std::function<http::Reply(http::Call)>& send);

}  // namespace sweepd::github
