#include "daemon/cli/local/check_chat.hpp"

#include "api/chatops/slack/messages.hpp"
#include "api/http/github_client.hpp"
#include "cluster/process/child.hpp"
#include "cluster/process/clock.hpp"
#include "daemon/git/command.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::cli {
namespace {

void checkGitVersion(const Config& config, Problems& problems) {
  constexpr std::pair<int64_t, int64_t> kFirstWithTrialMerges{2, 38};
  const Strings printed = words(runCommand({{"git", "--version"}}, 10s).output);
  const Strings version = split(printed.size() > 2 ? printed[2] : "", '.');
  if (!git::isRepository(config.repository) || version.size() < 2) return;
  if (std::pair(leadingInteger(version[0]), leadingInteger(version[1])) >= kFirstWithTrialMerges)
    return;
  problems.warn({}, "git",
                printed[2] +
                    " cannot tell which changes came from the base branch, so every changed input "
                    "is a gap; install 2.38 or later");
}

void checkWhoReadsSecrets(const Config& config, Problems& problems) {
  if (!config.api.github && !config.api.slack) return;
  for (const auto& cluster : config.clusters) {
    if (cluster.ssh) continue;
    const bool forksRunThere = config.api.github && config.api.github->runsForks;
    problems.warn(
        {}, cluster.name,
        fmt::format("its jobs run as the daemon's user, and can read the secrets for GitHub and "
                    "Slack{}; reach it by `ssh` as another user",
                    forksRunThere
                        ? ", also those of an approved fork unless `github.forks` is `other-user`"
                        : ""));
  }
}

void checkAppPermissions(const Json& granted, const GitHubSettings& settings, Problems& problems) {
  Environment needed{
      {"metadata", "read"}, {"contents", "read"}, {"pull_requests", "write"}, {"checks", "write"}};
  if (settings.webhookSecret) needed["issues"] = "read";
  for (const auto& [name, level] : needed) {
    const std::string has = textOf(granted, name);
    if (has != level && has != "write")
      problems.error({}, "github.app",
                     fmt::format("the App lacks the permission `{}: {}`", name, level));
  }
}

void checkToken(github::Client& client, const GitHubSettings& settings, Problems& problems) {
  const auto report = [&](const std::string& message) {
    problems.error({}, "github.token-file", message);
  };
  const http::Reply repository = client.send(settings, {});
  if (!repository.ok())
    return report(
        fmt::format("the token does not get {}: {}", settings.repository, repository.describe()));
  if (dig(repository.json(), {"permissions", "push"}) == false)
    report(
        "its account may not write to the repository, which statuses and the lookup of permissions "
        "need");
  if (repository.headers.contains("x-oauth-scopes")) {
    const Strings scopes = words(replaceAll(repository.headers.at("x-oauth-scopes"), ",", " "));
    if (!contains(scopes, "repo") && !contains(scopes, "public_repo"))
      report("the token lacks the scope `repo`");
  }
  const std::string owner = split(settings.repository, '/').front();
  const Environment permissionsByPath{
      {"/pulls?per_page=1", "pull_requests"},
      {"/commits?per_page=1", "contents"},
      {"/commits/HEAD/statuses?per_page=1", "statuses"},
      {"/collaborators/" + http::escape(settings.login.empty() ? owner : settings.login) +
           "/permission",
       "metadata"}};
  for (const auto& [path, permission] : permissionsByPath) {
    if (client.send(settings, {.path = path}).is(Status::Forbidden))
      report("the token lacks the permission `" + permission + "`");
  }
  if (settings.login.empty())
    problems.warn({}, "github.login",
                  "without it, sweepd may not find its own comment again after a crash");
}

void checkGitHub(const GitHubSettings& settings, Problems& problems) {
  github::Client client(wallClock, {});
  if (!settings.app) return checkToken(client, settings, problems);
  try {
    checkAppPermissions(client.installation(settings).permissions, settings, problems);
  } catch (const std::runtime_error& error) {
    problems.error({}, "github.app", error.what());
  }
}

void checkSlack(const SlackSettings& settings, Problems& problems) {
  if (settings.appToken) {
    const http::Reply opened = slack::callMethod(settings, "apps.connections.open",
                                                 *settings.appToken, Json::object(), {});
    if (!opened.ok())
      problems.error(
          {}, "slack.app-token-file",
          "Socket Mode needs an app-level token with `connections:write`, and Slack says: " +
              opened.error);
  }
  if (!settings.botToken) return;
  const http::Reply tested =
      slack::callMethod(settings, "auth.test", *settings.botToken, Json::object(), {});
  if (!tested.ok())
    return problems.error({}, "slack.token-file", "Slack does not take the token: " + tested.error);
  if (tested.headers.contains("x-oauth-scopes") &&
      !contains(split(tested.headers.at("x-oauth-scopes"), ','), "chat:write")) {
    problems.error({}, "slack.token-file", "the token lacks the scope `chat:write`");
  }
}

}  // namespace

void checkChatSettings(const Config& config, Problems& problems) {
  checkGitVersion(config, problems);
  checkWhoReadsSecrets(config, problems);
}

void checkChatCredentials(const Config& config, Problems& problems) {
  if (config.api.github) checkGitHub(*config.api.github, problems);
  if (config.api.slack) checkSlack(*config.api.slack, problems);
}

}  // namespace sweepd::cli
