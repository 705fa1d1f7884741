#include "api/chatops/github_api.hpp"

#include "api/chatops/report.hpp"
#include "api/clock.hpp"
#include "store/chat.hpp"
#include "store/sweeps.hpp"

namespace sweepd::github {
namespace {

constexpr size_t kMaxCommentBytes = 65'000;
constexpr size_t kMaxDescription = 140;
constexpr size_t kPerPage = 100;

std::string commentBody(const Context& context, Database& db, const PullRequest& pull) {
  std::string body = std::string(kMarker) + "\n" + pull.notice;
  for (const auto& sweep : store::listSweeps(db, {.pr = pull.id, .limit = 1})) {
    body += (pull.notice.empty() ? "" : "\n\n---\n\n") + report::headline(context, db, sweep) +
            report::failures(db, sweep) + report::comparison(db, sweep) +
            report::results(db, sweep);
  }
  return std::string(truncateUtf8(body, kMaxCommentBytes));
}

}  // namespace

http::Call call(const GitHubSettings& settings, const std::string& method, const std::string& path,
                const Json& body) {
  return {method,
          settings.apiUrl + "/repos/" + settings.repository + path,
          {"Authorization: Bearer " + settings.token, "Accept: application/vnd.github+json",
           "X-GitHub-Api-Version: 2022-11-28", "Content-Type: application/json"},
          body.is_null() ? "" : dump(body)};
}

void queueComment(Database& db, int64_t pullRequest, int64_t delayMs) {
  store::enqueue(db, {.target = "github",
                      .topic = "comment " + std::to_string(pullRequest),
                      .message = {{"comment", pullRequest}},
                      .nextAt = currentTime() + delayMs,
                      .at = currentTime()});
}

void queueStatus(Database& db, const std::string& commit, const std::string& name,
                 const std::string& state, const std::string& description,
                 const std::string& link) {
  Json status{{"state", state},
              {"context", name},
              {"description", truncateUtf8(description, kMaxDescription)}};
  if (!link.empty()) status["target_url"] = link;
  store::enqueue(db, {.target = "github",
                      .topic = name + " status " + commit,
                      .message = {{"path", "/statuses/" + commit}, {"body", status}},
                      .at = currentTime()});
}

void queueReaction(Database& db, int64_t commentId, const std::string& content) {
  store::enqueue(
      db, {.target = "github",
           .message = {{"path", "/issues/comments/" + std::to_string(commentId) + "/reactions"},
                       {"body", {{"content", content}}}},
           .at = currentTime()});
}

http::Reply sendComment(Context& context, int64_t pullRequest,
                        const std::function<http::Reply(http::Call)>& send) {
  const auto settings = context.commands.settings();
  const GitHubSettings& github = settings->github;
  const auto pullIn = [&](Database& db) {
    return db.find<PullRequest>(pullRequest).value_or(PullRequest{.id = pullRequest});
  };
  const PullRequest pull = context.readers.read(pullIn);
  const Json body{
      {"body", context.readers.read([&](Database& db) { return commentBody(context, db, pull); })}};
  const std::string comments = "/issues/" + std::to_string(pullRequest) + "/comments";
  int64_t id = pull.commentId;
  // A comment that was posted just before a crash is found again. Anyone can write the marker, so
  // its author counts too.
  for (int page = 1; id == 0; ++page) {
    http::Reply listing = send(
        call(github, "GET",
             comments + "?per_page=" + std::to_string(kPerPage) + "&page=" + std::to_string(page)));
    if (!listing.ok()) return listing;
    const Json items = Json::parse(listing.body, nullptr, false);
    for (const auto& item : items) {
      const Json& user = field(item, "user");
      const bool ours = github.login.empty() ? field(user, "type") == "Bot"
                                             : textOf(user, "login") == github.login;
      if (ours && textOf(item, "body").starts_with(kMarker)) id = integerOf(item, "id");
    }
    if (items.size() < kPerPage) break;
  }
  http::Reply reply =
      id > 0 ? send(call(github, "PATCH", "/issues/comments/" + std::to_string(id), body))
             : http::Reply{.status = 404};
  if (reply.status == 404) {
    reply = send(call(github, "POST", comments, body));
    id = reply.ok() ? integerOf(Json::parse(reply.body, nullptr, false), "id") : 0;
  }
  if (id == pull.commentId) return reply;
  context.commands.write([&](Database& db) {
    PullRequest current = pullIn(db);
    current.commentId = id;
    db.save(current);
  });
  return reply;
}

}  // namespace sweepd::github
