#include "cluster/agent/node/probe.hpp"

#include <fmt/format.h>

#include "cluster/agent/node/http_client.hpp"

namespace sweepd::agent {
namespace {

constexpr auto kModelsPath = "/v1/models";
constexpr auto kCompletionsPath = "/v1/completions";

constexpr std::array kTokenCounters{"tokens_total", "tokens_predicted_total"};
constexpr std::array kRequestGauges{"num_requests_running", "num_running_reqs", "inflight_requests",
                                    "requests_processing"};

Json leniently(const std::string& body) {
  return Json::parse(body, nullptr, /*allow_exceptions=*/false);
}

std::string describeStatus(const std::string& path, const HttpReply& reply) {
  return reply.status ? fmt::format("{} answers {}", path, *reply.status)
                      : path + " gives no answer";
}

ReadyAnswer probeModelList(const Endpoint& endpoint, const std::string& model) {
  const HttpReply listing = sendRequest(endpoint, {kModelsPath});
  if (!listing.ok()) return {describeStatus(kModelsPath, listing)};
  const Json reply = leniently(listing.body);
  Strings others;
  for (const auto& entry : field(reply, "data")) {
    if (field(entry, "id") == model) return {};
    others.push_back(dump(field(entry, "id")));
  }
  const std::string missing = fmt::format("{} does not list \"{}\"", kModelsPath, model);
  if (others.empty()) return {missing};
  return {.waitingFor = missing + ", only " + join(others, " "), .servesWrongModel = true};
}

bool listsAnyModel(const Endpoint& endpoint) {
  return !field(leniently(sendRequest(endpoint, {kModelsPath}).body), "data").empty();
}

bool holdsToken(const Json& completion) {
  const Json& count = field(field(completion, "usage"), "completion_tokens");
  if (count.is_number() && count > 0) return true;
  const Json& choices = field(completion, "choices");
  return std::any_of(choices.begin(), choices.end(), [](const Json& choice) {
    const Json& text = field(choice, "text");
    return text.is_string() && !text.get<std::string>().empty();
  });
}

ReadyAnswer probeCompletion(const Endpoint& endpoint, const std::string& model) {
  ReadyAnswer listed = probeModelList(endpoint, model);
  if (listed.waitingFor) return listed;
  const Json prompt{{"model", model}, {"prompt", "Hello"}, {"max_tokens", 1}, {"temperature", 0}};
  const HttpReply completion = sendRequest(endpoint, {kCompletionsPath, wire::toLine(prompt)});
  if (!completion.ok()) return {describeStatus(kCompletionsPath, completion)};
  if (!holdsToken(leniently(completion.body))) return {"a completion returns no token"};
  return {};
}

/// An aggregated worker joins as a decode worker.
struct JoinedWorkers {
  int64_t prefill = 0;
  int64_t decode = 0;
};

std::optional<JoinedWorkers> countJoined(const Json& reply) {
  const Json& dynamoInstances = field(reply, "instances");
  const Json& routerStats = field(reply, "stats");
  if (!dynamoInstances.is_array() && !routerStats.is_object()) return std::nullopt;

  const auto counted = [&](const char* key) {
    const Json& count = field(routerStats, key);
    return count.is_number_integer() ? count.get<int64_t>() : 0;
  };
  JoinedWorkers joined{.prefill = counted("prefill_count"),
                       .decode = counted("decode_count") + counted("regular_count")};
  for (const auto& instance : dynamoInstances) {
    if (field(instance, "endpoint") != "generate") continue;
    const bool isPrefill = field(instance, "component") == "prefill";
    ++(isPrefill ? joined.prefill : joined.decode);
  }
  return joined;
}

/// The SGLang router's /health is a plain `OK`. Its counts are at /workers.
std::string countOfWorkers(const Endpoint& endpoint, const ReadySpec& ready,
                           const std::string& health) {
  if (ready.workers.empty() || countJoined(leniently(health))) return health;
  return sendRequest(endpoint, {"/workers"}).body;
}

bool endsWithAny(std::string_view name, const auto& suffixes) {
  return std::ranges::any_of(suffixes, [&](const char* suffix) { return name.ends_with(suffix); });
}

void addSample(const std::string& line, Counters& counters) {
  const size_t nameEnd = line.find_first_of("{ ");
  if (line.starts_with('#') || nameEnd == std::string::npos) return;
  const size_t valueStart = line[nameEnd] == '{' ? line.rfind('}') + 1 : nameEnd;
  const double value = std::strtod(&line[valueStart], nullptr);
  const bool isPlausible = value >= 0 && value < 1e15;
  if (!isPlausible) return;

  const std::string_view name(line.data(), nameEnd);
  const auto count = static_cast<int64_t>(value);
  if (endsWithAny(name, kTokenCounters)) counters.tokens = counters.tokens.value_or(0) + count;
  if (endsWithAny(name, kRequestGauges)) {
    counters.runningRequests = counters.runningRequests.value_or(0) + count;
  }
}

}  // namespace

std::optional<std::string> missingWorkers(const std::string& body,
                                          const std::map<std::string, int64_t>& expected) {
  const auto joined = countJoined(leniently(body));
  if (!joined) return std::nullopt;
  for (const auto& [role, count] : expected) {
    const int64_t present = role == "prefill" ? joined->prefill : joined->decode;
    if (present < count) {
      return fmt::format("{} of {} {} instances have joined", present, count, role);
    }
  }
  return std::nullopt;
}

ReadyAnswer probeReady(const Endpoint& endpoint, const ReadySpec& ready) {
  if (ready.path.empty()) return {};
  const HttpReply health = sendRequest(endpoint, {ready.path});
  ReadyAnswer answer;
  if (!health.ok()) {
    answer.waitingFor = describeStatus(ready.path, health);
  } else if (const auto missing =
                 missingWorkers(countOfWorkers(endpoint, ready, health.body), ready.workers)) {
    answer = {.waitingFor = missing, .awaitsWorkers = true};
  } else if (ready.completionModel) {
    answer = probeCompletion(endpoint, *ready.completionModel);
  } else if (ready.listsModels && !listsAnyModel(endpoint)) {
    answer.waitingFor = fmt::format("{} lists no model", kModelsPath);
  }
  answer.simulated = mentions(health.headers, "\nx-sweepd-simulated:");
  return answer;
}

ReadyAnswer probeMovedServer(const Endpoint& endpoint, const ReadySpec& ready) {
  ReadyAnswer answer = probeReady(endpoint, ready);
  if (ready.path.empty() || answer.waitingFor) return answer;
  if (!listsAnyModel(endpoint)) {
    answer.waitingFor = fmt::format("what answers on port {} lists no model", endpoint.port);
  }
  return answer;
}

Counters parseCounters(const std::string& metrics) {
  Counters counters{.answered = true};
  for (const auto& line : split(metrics, '\n')) addSample(line, counters);
  return counters;
}

Counters probeCounters(const Endpoint& endpoint, Duration timeout) {
  const HttpReply reply = sendRequest(endpoint, {.path = "/metrics", .timeout = timeout});
  return reply.ok() ? parseCounters(reply.body) : Counters{.answered = reply.status.has_value()};
}

}  // namespace sweepd::agent
