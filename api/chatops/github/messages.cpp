#include "api/chatops/github/messages.hpp"

#include "api/chatops/conversation/report.hpp"
#include "store/queries/chat.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd::github {
namespace {

// GitHub's limits.
constexpr size_t kMaxCommentBytes = 65'000;
constexpr size_t kMaxDescriptionBytes = 140;
constexpr size_t kPerPage = 100;

void queuePost(ChatChanges& changes, std::optional<std::string> topic, const std::string& path,
               const Json& body) {
  changes.enqueue(
      {.target = kTarget, .topic = std::move(topic), .message = {{"path", path}, {"body", body}}});
}

std::string commentText(const Context& context, Database& db, const PullRequest& pull) {
  Strings parts;
  if (!pull.notice.empty()) parts.push_back(pull.notice);
  if (const auto sweep = store::newestSweep(db, pull.id)) {
    parts.push_back(report::headline(context, db, *sweep) + report::failures(db, *sweep) +
                    report::comparison(db, *sweep) + report::results(db, *sweep));
  }
  return std::string(
      truncateUtf8(std::string(kMarker) + "\n" + join(parts, "\n\n---\n\n"), kMaxCommentBytes));
}

/// Anyone can write the marker, so the author counts too.
bool isOwnComment(const Json& comment, const GitHubSettings& settings) {
  const Json& user = field(comment, "user");
  const bool isByUs = settings.login.empty() ? textOf(user, "type") == "Bot"
                                             : textOf(user, "login") == settings.login;
  return isByUs && textOf(comment, "body").starts_with(kMarker);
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
    search.lastReply =
        send(context, settings, "GET",
             fmt::format("/issues/{}/comments?per_page={}&page={}", pull, kPerPage, page));
    if (!search.lastReply.ok()) return search;
    const Json comments = wire::parse<Json>(search.lastReply.body).value_or(Json());
    for (const auto& comment : comments) {
      if (isOwnComment(comment, settings)) search.comment = integerOf(comment, "id");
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
    reply = send(context, settings, "PATCH", fmt::format("/issues/comments/{}", *comment), body);
  }
  if (!comment || reply.is(Status::NotFound)) {
    reply = send(context, settings, "POST", fmt::format("/issues/{}/comments", number), body);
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

void queueStatus(ChatChanges& changes, const std::string& commit, const CommitStatus& status) {
  Json body{{"state", status.state},
            {"context", status.name},
            {"description", truncateUtf8(status.description, kMaxDescriptionBytes)}};
  if (status.link) body.emplace("target_url", *status.link);
  queuePost(changes, status.name + " status " + commit, "/statuses/" + commit, body);
}

void queueReaction(ChatChanges& changes, int64_t comment, bool approves) {
  queuePost(changes, std::nullopt, fmt::format("/issues/comments/{}/reactions", comment),
            {{"content", approves ? "+1" : "-1"}});
}

http::Reply deliver(Context& context, const GitHubSettings& settings, const Json& message) {
  if (message.contains("comment")) {
    return sendComment(context, settings, PullNumber(integerOf(message, "comment")));
  }
  return send(context, settings, "POST", textOf(message, "path"), field(message, "body"));
}

http::Reply send(const Context& context, const GitHubSettings& settings, const std::string& method,
                 const std::string& path, const Json& body) {
  return http::send(
      {.method = method,
       .url = settings.apiUrl + "/repos/" + settings.repository + path,
       .headers = {"Authorization: Bearer " + settings.token, "Accept: application/vnd.github+json",
                   "X-GitHub-Api-Version: 2022-11-28", "Content-Type: application/json"},
       .body = body.is_null() ? "" : dump(body),
       .isAbandoned = context.isStopping});
}

}  // namespace sweepd::github
