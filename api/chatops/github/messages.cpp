#include "api/chatops/github/messages.hpp"

#include "api/chatops/conversation/report.hpp"
#include "api/chatops/github/check_runs.hpp"
#include "store/queries/chat.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd::github {
namespace {

// GitHub's limits.
constexpr size_t kMaxCommentBytes = 65'000;
constexpr size_t kMaxDescriptionBytes = 140;
constexpr size_t kPerPage = 100;

constexpr std::string_view kStatusesPath = "/statuses/";

std::string commentText(const Context& context, Database& db, const PullRequest& pull) {
  Strings parts;
  if (!pull.notice.empty()) parts.push_back(pull.notice);
  if (const auto sweep = store::newestSweep(db, pull.id)) {
    // An App's check run has the rest.
    parts.push_back(context.settings()->github.value().app ? report::headline(context, db, *sweep)
                                                           : report::whole(context, db, *sweep));
  }
  return std::string(
      truncateUtf8(std::string(kMarker) + "\n" + join(parts, "\n\n---\n\n"), kMaxCommentBytes));
}

/// Anyone can write the marker, so the author counts too.
bool isOwnComment(const Context& context, const Json& comment, const GitHubSettings& settings) {
  if (!textOf(comment, "body").starts_with(kMarker)) return false;
  if (settings.app)
    return integerOf(field(comment, "performed_via_github_app"), "id") ==
           context.github.installation(settings).appId;
  const Json& user = field(comment, "user");
  return settings.login.empty() ? textOf(user, "type") == "Bot"
                                : textOf(user, "login") == settings.login;
}

struct CommentSearch {
  http::Reply lastReply;
  std::optional<int64_t> comment;
};

/// Finds a comment that was posted just before a crash.
CommentSearch findOwnComment(const Context& context, const GitHubSettings& settings,
                             PullNumber pull) {
  CommentSearch search;
  for (int page = 1;; ++page) {
    search.lastReply = context.github.send(
        settings,
        {.path = fmt::format("/issues/{}/comments?per_page={}&page={}", pull, kPerPage, page)});
    if (!search.lastReply.ok()) return search;
    const Json comments = wire::parse<Json>(search.lastReply.body).value_or(Json());
    for (const auto& comment : comments) {
      if (isOwnComment(context, comment, settings)) search.comment = integerOf(comment, "id");
    }
    if (search.comment || comments.size() < kPerPage) return search;
  }
}

/// Writes the comment as things stand now, so that an outage leaves no backlog of stale ones.
http::Reply sendComment(Context& context, const GitHubSettings& settings, PullNumber number) {
  const PullRequest pull =
      context.readers.read([&](Database& db) { return store::pullRequest(db, number); });
  const Json body{
      {"body", context.readers.read([&](Database& db) { return commentText(context, db, pull); })}};

  std::optional<int64_t> comment = pull.ownComment;
  if (!comment) {
    const CommentSearch search = findOwnComment(context, settings, number);
    if (!search.lastReply.ok()) return search.lastReply;
    comment = search.comment;
  }

  http::Reply reply;
  if (comment) {
    reply = context.github.send(settings,
                                {"PATCH", fmt::format("/issues/comments/{}", *comment), body});
  }
  if (!comment || reply.is(Status::NotFound)) {
    reply =
        context.github.send(settings, {"POST", fmt::format("/issues/{}/comments", number), body});
    comment.reset();
    if (reply.ok()) comment = integerOf(wire::parse<Json>(reply.body).value_or(Json()), "id");
  }
  if (comment == pull.ownComment) return reply;
  context.chat.change([&](ChatChanges& changes) {
    changes.changePull(number, [&](PullRequest& stored) { stored.ownComment = comment; });
  });
  return reply;
}

}  // namespace

void queueComment(ChatChanges& changes, PullNumber pull, Duration delay) {
  changes.enqueue(
      {.target = kTarget, .topic = fmt::format("comment {}", pull), .message = {{"comment", pull}}},
      delay);
}

void queueStatus(ChatChanges& changes, const std::string& commit, const CommitStatus& status,
                 Duration delay) {
  Json body{{"state", status.state},
            {"context", status.name},
            {"description", truncateUtf8(status.description, kMaxDescriptionBytes)}};
  if (status.link) body.emplace("target_url", *status.link);
  changes.enqueue({.target = kTarget,
                   .topic = status.name + " status " + commit,
                   .message = {{"path", std::string(kStatusesPath) + commit},
                               {"body", body},
                               {"sweep", orNull(status.sweep)}}},
                  delay);
}

void queueReaction(ChatChanges& changes, int64_t comment, bool approves) {
  changes.enqueue({.target = kTarget,
                   .message = {{"path", fmt::format("/issues/comments/{}/reactions", comment)},
                               {"body", {{"content", approves ? "+1" : "-1"}}}}});
}

http::Reply deliver(Context& context, const GitHubSettings& settings, const Json& message) {
  if (message.contains("comment")) {
    return sendComment(context, settings, PullNumber(integerOf(message, "comment")));
  }
  const std::string path = textOf(message, "path");
  if (settings.app && path.starts_with(kStatusesPath)) {
    const auto sweep = field(message, "sweep").is_number()
                           ? std::optional(SweepId(integerOf(message, "sweep")))
                           : std::nullopt;
    return sendCheckRun(context, settings,
                        {path.substr(kStatusesPath.size()), field(message, "body"), sweep});
  }
  return context.github.send(settings, {"POST", path, field(message, "body")});
}

}  // namespace sweepd::github
