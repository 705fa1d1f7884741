#include "daemon/cli/client/client.hpp"

#include <thread>

#include "api/http/signing.hpp"
#include "cluster/process/environment.hpp"
#include "daemon/app/host.hpp"
#include "daemon/cli/common/flag_names.hpp"
#include "daemon/cli/common/inputs.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/config/reading.hpp"
#include "daemon/config/user_files.hpp"

namespace sweepd::cli {
namespace {

/// Planning a large sweep may fetch from git first.
constexpr Duration kReplyDeadline = 15min;
constexpr int kPostRepeats = 2;
constexpr Duration kRepeatPause = 300ms;
constexpr size_t kKeyBytes = 16;
constexpr int kBadGateway = 502;

struct Endpoint {
  OptionalText url;
  OptionalText token;
};

void fillFromConfig(Endpoint& endpoint, const std::string& file) {
  // A client needs little of it, and may be unable to read the daemon's secrets.
  Problems problems;
  const Config config = loadConfig(file, problems);
  if (config.stateDir.empty()) problems.throwIfErrors();
  std::error_code error;
  const bool wasNeverStarted = !fs::exists(config.operatorTokenFile(), error) && !error;
  if (!endpoint.token && wasNeverStarted) {
    throw InputError("no daemon has run with " + file + " yet; start one with `sweepd serve`");
  }
  if (!endpoint.token) endpoint.token = readSecret(config.operatorTokenFile());
  if (endpoint.url) return;
  std::error_code ignored;
  const bool daemonNamedIt = fs::exists(config.urlFile(), ignored);
  endpoint.url = daemonNamedIt ? std::string(trim(readUserFile(config.urlFile())))
                               : localUrlOf(config.api, config.api.port);
}

/// A configuration that was named comes before the environment, and one that merely lies here after
/// it.
Endpoint findEndpoint(const CommonOptions& options) {
  Endpoint endpoint{.url = options.url};
  if (options.tokenFile) endpoint.token = readSecret(*options.tokenFile);
  if (!options.config) {
    Environment environment = currentEnvironment();
    if (!endpoint.url) endpoint.url = unlessEmpty(environment["SWEEPD_URL"]);
    if (!endpoint.token) {
      endpoint.token = unlessEmpty(std::string(trim(environment["SWEEPD_TOKEN"])));
    }
    // This host's operator token must not go to a daemon elsewhere.
    if (endpoint.url) return endpoint;
  }
  const auto file = findConfigFile(options);
  if (file && (!endpoint.url || !endpoint.token)) fillFromConfig(endpoint, *file);
  return endpoint;
}

std::string describeGaps(const Json& problem) {
  std::string text;
  for (const auto& gap : field(problem, "gaps")) {
    text += fmt::format("\n  {}: {} {} at {} {}", textOf(gap, "match"), textOf(gap, "key"),
                        textOf(gap, "topology"), textOf(gap, "conc"),
                        join(gap.value("differences", Strings()), ", "));
  }
  return text;
}

std::string suggestOtherRecords(const Json& problem) {
  static const std::map<std::string, std::string> commands{
      {"sweep", "`sweepd status SWEEP` shows a sweep and the numbers of its points"},
      {"point",
       "`sweepd why POINT` explains a point; `logs`, `cancel` and `retry` take one with --point"},
      {"attempt", "`sweepd logs ATTEMPT` prints an attempt's log"}};
  std::string text;
  for (const auto& noun : field(problem, "same_number")) text += "\n" + commands.at(textOf(noun));
  return text;
}

}  // namespace

Client::Client(const CommonOptions& options)
    : printsJson_(options.json), command_(options.command) {
  const Endpoint endpoint = findEndpoint(options);
  url_ = endpoint.url.value_or("127.0.0.1:8470");
  if (!mentions(url_, "://")) url_.insert(0, "http://");
  if (url_.ends_with('/')) url_.pop_back();
  token_ = endpoint.token.value_or("");
  if (words(token_).size() != 1) {
    throw InputError(
        "give a token with --token-file or SWEEPD_TOKEN, or the daemon's configuration with "
        "--config");
  }
}

void Client::throwUnlessOk(const http::Reply& reply) const {
  if (reply.ok()) return;
  if (!reply.status) throw Unavailable("cannot reach " + url_ + ": " + reply.error);
  const Json problem = wire::parse<Json>(reply.body).value_or(Json());
  const std::string detail = unlessEmpty(textOf(problem, "detail"))
                                 .value_or(fmt::format("{} answered HTTP {}", url_, *reply.status));
  if (reply.is(Status::TooManyRequests) || *reply.status >= kBadGateway) throw Unavailable(detail);
  if (printsJson_ && problem.is_object()) printJson(problem);
  throw std::runtime_error(withFlagNames(detail, command_) + describeGaps(problem) +
                           suggestOtherRecords(problem));
}

std::string Client::exchange(const std::string& method, const std::string& path,
                             const std::string& body) const {
  const http::Call call{
      .method = method,
      .url = url_ + path,
      .headers = {"Authorization: Bearer " + token_, "Content-Type: application/json",
                  "Idempotency-Key: " + randomHex(kKeyBytes)},
      .body = body,
      .timeout = kReplyDeadline};
  http::Reply reply = http::send(call);
  // The key makes it safe to ask again for a reply that was lost.
  for (int repeats = 0; !reply.status && method == "POST" && repeats < kPostRepeats; ++repeats) {
    std::this_thread::sleep_for(kRepeatPause);
    reply = http::send(call);
  }
  throwUnlessOk(reply);
  return std::move(reply.body);
}

Json Client::getAll(const std::string& path, const std::string& filter) const {
  Json items = Json::array();
  std::string cursor;
  do {
    const Json page =
        get(fmt::format("{}?limit=1000&cursor={}&{}", path, http::escape(cursor), filter));
    for (const auto& item : field(page, "items")) items.push_back(item);
    cursor = textOf(page, "next");
  } while (!cursor.empty());
  return items;
}

void Client::stream(const std::string& path,
                    const std::function<void(std::string_view)>& sink) const {
  throwUnlessOk(http::send({.method = "GET",
                            .url = url_ + path,
                            .headers = {"Authorization: Bearer " + token_},
                            .timeout = std::nullopt,
                            .sink = sink}));
}

}  // namespace sweepd::cli
