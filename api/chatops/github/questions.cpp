#include "api/chatops/github/questions.hpp"

#include "api/http/github_client.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::github {
namespace {

std::optional<Json> askGitHub(Context& context, const GitHubSettings& settings,
                              const std::string& path) {
  const http::Reply reply = context.github.send(settings, {.path = path});
  if (reply.is(Status::NotFound)) return std::nullopt;
  if (!reply.ok())
    throw std::runtime_error(fmt::format("GitHub does not give {}: {}", path, reply.describe()));
  return reply.json();
}

}  // namespace

std::optional<PullDescription> askForPull(Context& context, const GitHubSettings& settings,
                                          PullNumber number) {
  const auto pull = askGitHub(context, settings, fmt::format("/pulls/{}", number));
  return pull ? std::optional(readPull(*pull, settings, number.number())) : std::nullopt;
}

bool askWhetherMayCommand(Context& context, const GitHubSettings& settings,
                          const std::string& login) {
  const auto answer =
      askGitHub(context, settings, "/collaborators/" + http::escape(login) + "/permission");
  return answer && contains(Strings{"admin", "write"}, textOf(*answer, "permission"));
}

std::optional<std::string> askForComment(Context& context, const GitHubSettings& settings,
                                         int64_t comment) {
  const auto answer = askGitHub(context, settings, fmt::format("/issues/comments/{}", comment));
  return answer ? std::optional(textOf(*answer, "body")) : std::nullopt;
}

}  // namespace sweepd::github
