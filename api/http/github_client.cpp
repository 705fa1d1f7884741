#include "api/http/github_client.hpp"

#include <boost/url.hpp>

#include "api/http/signing.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::github {
namespace {

/// A token lasts an hour.
constexpr Duration kTokenUse = 50min;

std::string base64Url(std::string_view bytes) {
  std::string text = replaceAll(replaceAll(base64(bytes), "+", "-"), "/", "_");
  std::erase(text, '=');
  return text;
}

/// It starts in the past and ends early, as the two clocks may differ.
std::string webTokenOf(const GitHubApp& app, Time now) {
  const auto inUnixTime = [](Time time) { return time.time_since_epoch() / 1s; };
  const Json claims{
      {"iat", inUnixTime(now - 1min)}, {"exp", inUnixTime(now + 9min)}, {"iss", app.id}};
  const std::string content =
      base64Url(R"({"alg":"RS256","typ":"JWT"})") + "." + base64Url(dump(claims));
  return content + "." + base64Url(signWithRsa(app.privateKey, content));
}

std::string repositoryUrl(const GitHubSettings& settings) {
  return settings.apiUrl + "/repos/" + settings.repository;
}

std::string originOf(const std::string& url) {
  const auto parsed = boost::urls::parse_uri(url);
  return parsed ? lowercase(std::string(parsed->scheme()) + "://" +
                            std::string(parsed->encoded_host_and_port()))
                : "";
}

}  // namespace

http::Reply Client::call(const std::string& url, const std::string& bearer,
                         const Request& request) const {
  Strings headers{"Authorization: Bearer " + bearer, "Accept: application/vnd.github+json",
                  "X-GitHub-Api-Version: 2022-11-28", "Content-Type: application/json"};
  if (request.etag) headers.push_back("If-None-Match: " + *request.etag);
  return http::send({.method = request.method,
                     .url = url + request.path,
                     .headers = std::move(headers),
                     .body = request.body.is_null() ? "" : dump(request.body),
                     .isAbandoned = isAbandoned_});
}

Installation Client::install(const GitHubSettings& settings, const GitHubApp& app) const {
  const std::string webToken = webTokenOf(app, now_());
  const http::Reply found = call(repositoryUrl(settings), webToken, {.path = "/installation"});
  if (found.is(Status::NotFound))
    throw std::runtime_error("the App is not installed on " + settings.repository);
  if (!found.ok())
    throw std::runtime_error("GitHub does not take the App's id and key: " + found.describe());

  const Json installation = found.json();
  const http::Reply issued =
      call(settings.apiUrl, webToken,
           {"POST",
            fmt::format("/app/installations/{}/access_tokens", integerOf(installation, "id")),
            {{"repositories", Strings{split(settings.repository, '/').back()}}}});
  if (!issued.ok()) throw std::runtime_error("GitHub gives the App no token: " + issued.describe());
  return {integerOf(installation, "app_id"), field(installation, "permissions"),
          textOf(issued.json(), "token"), now_() + kTokenUse};
}

Installation Client::installation(const GitHubSettings& settings) {
  const GitHubApp& app = settings.app.value();
  const std::scoped_lock lock(mutex_);
  Installation& known = installations_[repositoryUrl(settings) + app.id + app.privateKey];
  if (now_() >= known.renewAt) known = install(settings, app);
  return known;
}

std::string Client::token(const GitHubSettings& settings) {
  return settings.app ? installation(settings).token : settings.token;
}

http::Reply Client::send(const GitHubSettings& settings, const Request& request) {
  try {
    http::Reply reply = call(repositoryUrl(settings), token(settings), request);
    if (!settings.app || !reply.is(Status::Unauthorized)) return reply;
    {
      const std::scoped_lock lock(mutex_);
      installations_.clear();
    }
    return call(repositoryUrl(settings), token(settings), request);
  } catch (const std::runtime_error& error) {
    return {.error = error.what()};
  }
}

bool isOwnRemote(const GitHubSettings& settings, const std::string& url) {
  const std::string ofApi = originOf(settings.apiUrl);
  const std::string ofRemote = originOf(url);
  return !ofRemote.empty() &&
         (ofRemote == ofApi || ofRemote == replaceAll(ofApi, "://api.", "://"));
}

}  // namespace sweepd::github
