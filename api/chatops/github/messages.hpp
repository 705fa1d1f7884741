#pragma once

#include <string>

#include "api/commands/context.hpp"
#include "api/http/client.hpp"
#include "api/http/github_client.hpp"

/// What sweepd says to GitHub.
namespace sweepd::github {

/// Its name in the outbox.
inline constexpr auto kTarget = "github";
/// Opens sweepd's one comment on a pull request.
inline constexpr std::string_view kMarker = "<!-- sweepd -->";

inline constexpr auto kChangelogStatus = "sweepd";
/// A sweep of named keys says nothing of the changelog's entries, so it has a status of its own.
inline constexpr auto kKeysStatus = "sweepd/keys";

enum class CommitState { Pending, Success, Failure, Error };

constexpr auto namesOf(CommitState /*tag*/) {
  using enum CommitState;
  return std::to_array<Named<CommitState>>(
      {{Pending, "pending"}, {Success, "success"}, {Failure, "failure"}, {Error, "error"}});
}

struct CommitStatus {
  CommitState state = CommitState::Pending;
  std::string description;
  std::string name = kChangelogStatus;
  std::optional<std::string> link;
  std::optional<SweepId> sweep;  ///< whose report a check run shows
};

// These three only add to the outbox.
void queueComment(ChatChanges& changes, PullNumber pull, Duration delay = {});
void queueStatus(ChatChanges& changes, const std::string& commit, const CommitStatus& status,
                 Duration delay = {});
void queueReaction(ChatChanges& changes, int64_t comment, bool approves);

/// Sends a message of the outbox.
http::Reply deliver(Context& context, const GitHubSettings& settings, const Json& message);

}  // namespace sweepd::github
