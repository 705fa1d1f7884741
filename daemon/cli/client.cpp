#include "daemon/cli/client.hpp"

#include <thread>

#include "api/signing.hpp"
#include "cluster/process/child.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/host.hpp"

namespace sweepd::cli {

std::string configFile(const Arguments& arguments) {
  if (!arguments.config.empty()) return arguments.config;
  for (const auto* file : {"sweepd.yaml", "/etc/sweepd/sweepd.yaml"}) {
    if (std::error_code ignored; fs::exists(file, ignored)) return file;
  }
  return "";
}

Config validConfig(const Arguments& arguments) {
  if (configFile(arguments).empty()) {
    throw InputError(
        "there is no sweepd.yaml here; name a configuration with --config, or write one with "
        "`sweepd init REPOSITORY`");
  }
  Problems problems;
  Config config = loadConfig(configFile(arguments), problems);
  problems.throwIfErrors();
  printWarnings(problems);
  return config;
}

Client::Client(const Arguments& arguments)
    : url_(arguments.url),
      token_(arguments.tokenFile.empty() ? "" : readSecret(arguments.tokenFile)),
      json_(arguments.json) {
  // A configuration that was named comes before the environment, and one that merely lies here
  // after it.
  Environment env = arguments.config.empty() ? currentEnvironment() : Environment{};
  if (url_.empty()) url_ = env["SWEEPD_URL"];
  if (token_.empty()) token_ = trim(env["SWEEPD_TOKEN"]);
  const bool elsewhere = !url_.empty() && arguments.config.empty();
  if ((url_.empty() || token_.empty()) && !elsewhere && !configFile(arguments).empty()) {
    // A client needs little of it, and may be unable to read the daemon's secrets.
    Problems ignored;
    const Config config = loadConfig(configFile(arguments), ignored);
    if (config.stateDir.empty()) ignored.throwIfErrors();
    if (url_.empty()) {
      url_ = trim(readFile(config.stateDir / "url").value_or(urlOf(config.api, config.api.port)));
    }
    if (token_.empty()) token_ = readSecret(config.stateDir / "operator.token");
  }
  if (url_.empty()) url_ = "http://127.0.0.1:8470";
  if (url_.find("://") == std::string::npos) url_.insert(0, "http://");
  if (url_.ends_with('/')) url_.pop_back();
  if (token_.empty() || words(token_).size() != 1) {
    throw InputError(
        "give a token with --token-file or SWEEPD_TOKEN, or the daemon's configuration with "
        "--config");
  }
}

std::string Client::bodyOf(const http::Reply& reply) const {
  if (reply.ok()) return reply.body;
  if (reply.status == 0) throw Unavailable("cannot reach " + url_ + ": " + reply.error);
  const Json problem = Json::parse(reply.body, nullptr, false);
  std::string detail = textOf(problem, "detail").empty()
                           ? url_ + " answered HTTP " + std::to_string(reply.status)
                           : textOf(problem, "detail");
  if (reply.status == 429 || reply.status >= 502) throw Unavailable(detail);
  if (json_ && problem.is_object()) printJson(problem);
  for (const auto& gap : field(problem, "gaps")) {
    detail += "\n  " + textOf(gap, "match") + ": " + textOf(gap, "key") + " " +
              textOf(gap, "topology") + " at " + textOf(gap, "conc") + " " +
              join(gap["differences"], ", ");
  }
  throw std::runtime_error(detail);
}

std::string Client::text(const std::string& method, const std::string& path,
                         const Json& body) const {
  const http::Call call{method,
                        url_ + path,
                        {"Authorization: Bearer " + token_, "Content-Type: application/json",
                         "Idempotency-Key: " + randomHex(16)},
                        body.is_null() ? "" : dump(body),
                        900'000};
  http::Reply reply = http::send(call);
  // The key makes it safe to ask again for a reply that was lost.
  for (int tries = 0; reply.status == 0 && method == "POST" && tries < 2; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    reply = http::send(call);
  }
  return bodyOf(reply);
}

Json Client::all(const std::string& path) const {
  Json items = Json::array();
  for (Json cursor = ""; !cursor.is_null();) {
    Json page = get(path + "&limit=1000&cursor=" + http::escape(textOf(cursor)));
    items.insert(items.end(), page["items"].begin(), page["items"].end());
    cursor = page["next"];
  }
  return items;
}

void Client::stream(const std::string& path,
                    const std::function<void(std::string_view)>& sink) const {
  std::ignore = bodyOf(http::send({.method = "GET",
                                   .url = url_ + path,
                                   .headers = {"Authorization: Bearer " + token_},
                                   .timeoutMs = 0,
                                   .sink = sink}));
}

}  // namespace sweepd::cli
