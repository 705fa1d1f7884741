#include "cluster/agent/probe.hpp"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include <sstream>

#include "cluster/diagnose/patterns.hpp"

namespace sweepd {
namespace {

// SGLang answers /health only after generating a token, which may take this long.
constexpr int64_t kProbeTimeoutMs = 30'000;
constexpr size_t kMaxReply = size_t{4} << 20U;

struct HttpReply {
  int status = 0;
  std::string headers;  ///< in lower case
  std::string body;
};

Fd connectTo(const Endpoint& endpoint) {
  sockaddr_in v4{AF_INET, htons(static_cast<uint16_t>(endpoint.port)), {}, {}};
  sockaddr_in6 v6{AF_INET6, v4.sin_port, 0, {}, 0};
  const bool isV4 = inet_pton(AF_INET, endpoint.address.c_str(), &v4.sin_addr) == 1;
  if (!isV4) inet_pton(AF_INET6, endpoint.address.c_str(), &v6.sin6_addr);
  Fd connection(socket(isV4 ? AF_INET : AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const timeval timeout{5, 0};
  setsockopt(connection.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  const auto* address =
      isV4 ? reinterpret_cast<const sockaddr*>(&v4) : reinterpret_cast<const sockaddr*>(&v6);
  if (connect(connection.get(), address, isV4 ? sizeof v4 : sizeof v6) == 0) return connection;
  // A wildcard IPv6 listener takes IPv4 too, also on a node without an IPv6 loopback.
  return endpoint.address == "::1" ? connectTo({"127.0.0.1", endpoint.port}) : Fd();
}

/// False while more of the reply is to come.
bool parseReply(const std::string& bytes, HttpReply& reply) {
  const size_t end = bytes.find("\r\n\r\n");
  if (end == std::string::npos || !bytes.starts_with("HTTP/")) return false;
  reply = {static_cast<int>(std::strtol(bytes.c_str() + 8, nullptr, 10)),
           foldCase(bytes.substr(0, end)), bytes.substr(end + 4)};
  if (const size_t length = reply.headers.find("\ncontent-length:"); length != std::string::npos) {
    return reply.body.size() >= std::strtoull(reply.headers.c_str() + length + 16, nullptr, 10);
  }
  if (reply.headers.find("chunked") == std::string::npos) return false;
  const std::string chunks = std::exchange(reply.body, "");
  for (size_t at = 0, newline = 0; (newline = chunks.find("\r\n", at)) != std::string::npos;) {
    const size_t size =
        std::min<size_t>(std::strtoull(chunks.c_str() + at, nullptr, 16), kMaxReply);
    if (size == 0) return true;
    reply.body += chunks.substr(newline + 2, size);
    at = newline + size + 4;
  }
  return false;
}

HttpReply ask(const Endpoint& endpoint, const std::string& path, const std::string& body = "",
              int64_t timeoutMs = kProbeTimeoutMs) {
  const Fd connection = connectTo(endpoint);
  std::string request = (body.empty() ? "GET " : "POST ") + path +
                        " HTTP/1.1\r\nHost: localhost:" + std::to_string(endpoint.port) +
                        "\r\nConnection: close\r\n";
  if (!body.empty()) {
    request +=
        "Content-Type: application/json\r\nContent-Length: " + std::to_string(body.size()) + "\r\n";
  }
  HttpReply reply;
  if (!connection.valid() || !writeAll(connection.get(), request + "\r\n" + body)) return reply;
  setNonBlocking(connection.get());
  std::string bytes;
  for (const int64_t deadline = steadyClockMs() + timeoutMs;
       steadyClockMs() < deadline && bytes.size() < kMaxReply;) {
    pollfd wait{connection.get(), POLLIN, 0};
    poll(&wait, 1, 200);
    const bool open = drain(connection.get(), bytes);
    if (parseReply(bytes, reply) || !open) break;
  }
  return reply;
}

Json member(const Json& value, const char* key) {
  return value.is_object() ? value.value(key, Json()) : Json();
}

std::string describeStatus(const std::string& path, const HttpReply& reply) {
  return path +
         (reply.status == 0 ? " gives no answer" : " answers " + std::to_string(reply.status));
}

ReadyAnswer probeCompletion(const Endpoint& endpoint, const std::string& model) {
  const HttpReply listing = ask(endpoint, "/v1/models");
  if (listing.status != 200) return {describeStatus("/v1/models", listing)};
  std::string names;
  bool listed = false;
  for (const auto& entry : member(Json::parse(listing.body, nullptr, false), "data")) {
    listed = listed || member(entry, "id") == model;
    names += " " + toWire(member(entry, "id"));
    names.pop_back();
  }
  if (!listed) {
    return {"/v1/models does not list \"" + model + "\"" + (names.empty() ? "" : ", only" + names),
            !names.empty()};
  }
  const HttpReply completion =
      ask(endpoint, "/v1/completions",
          toWire({{"model", model}, {"prompt", "Hello"}, {"max_tokens", 1}, {"temperature", 0}}));
  if (completion.status != 200) return {describeStatus("/v1/completions", completion)};
  const Json reply = Json::parse(completion.body, nullptr, false);
  bool token = member(member(reply, "usage"), "completion_tokens") > 0 &&
               member(member(reply, "usage"), "completion_tokens").is_number();
  for (const auto& choice : member(reply, "choices")) {
    token = token || (member(choice, "text").is_string() &&
                      !member(choice, "text").get<std::string>().empty());
  }
  return {token ? "" : "a completion returns no token"};
}

}  // namespace

std::string missingWorkers(const std::string& body,
                           const std::map<std::string, int64_t>& expected) {
  const Json reply = Json::parse(body, nullptr, false);
  const bool dynamo = member(reply, "instances").is_array();
  if (!dynamo && !member(reply, "stats").is_object()) return "";
  std::map<std::string, int64_t> joined;
  for (const auto& instance : member(reply, "instances")) {
    if (member(instance, "endpoint") == "generate") {
      ++joined[member(instance, "component") == "prefill" ? "prefill" : "decode"];
    }
  }
  for (const auto& [key, role] : {std::pair{"prefill_count", "prefill"},
                                  {"decode_count", "decode"},
                                  {"regular_count", "decode"}}) {
    if (const Json count = member(member(reply, "stats"), key); count.is_number_integer()) {
      joined[role] += count.get<int64_t>();
    }
  }
  for (const auto& [role, count] : expected) {
    const int64_t present = joined[role == "worker" ? "decode" : role];
    if (present < count) {
      return std::to_string(present) + " of " + std::to_string(count) + " " + role +
             " instances have joined";
    }
  }
  return "";
}

ReadyAnswer probeReady(const Endpoint& endpoint, const ReadySpec& ready) {
  if (ready.path.empty()) return {};
  const HttpReply health = ask(endpoint, ready.path);
  ReadyAnswer answer{health.status == 200 ? missingWorkers(health.body, ready.workers)
                                          : describeStatus(ready.path, health)};
  answer.awaitsWorkers = health.status == 200 && !answer.waitingFor.empty();
  if (answer.waitingFor.empty() && !ready.completionModel.empty()) {
    answer = probeCompletion(endpoint, ready.completionModel);
  }
  answer.simulated = health.headers.find("\nx-sweepd-simulated:") != std::string::npos;
  return answer;
}

ReadyAnswer probeMovedServer(const Endpoint& endpoint, const ReadySpec& ready) {
  ReadyAnswer answer = probeReady(endpoint, ready);
  if (ready.path.empty() || !answer.waitingFor.empty()) return answer;
  if (member(Json::parse(ask(endpoint, "/v1/models").body, nullptr, false), "data").empty()) {
    answer.waitingFor = "what answers on port " + std::to_string(endpoint.port) + " lists no model";
  }
  return answer;
}

Counters parseCounters(const std::string& metrics) {
  Counters counters{.answered = true};
  std::istringstream lines(metrics);
  for (std::string line; std::getline(lines, line);) {
    const size_t nameEnd = line.find_first_of("{ ");
    if (line.starts_with('#') || nameEnd == std::string::npos) continue;
    const std::string_view name(line.data(), nameEnd);
    const double value =
        std::strtod(line.c_str() + (line[nameEnd] == '{' ? line.rfind('}') + 1 : nameEnd), nullptr);
    if (!(value >= 0 && value < 1e15)) continue;
    if (name.ends_with("tokens_total") || name.ends_with("tokens_predicted_total")) {
      counters.present = true;
      counters.tokens += static_cast<int64_t>(value);
    }
    for (const auto* gauge :
         {"num_requests_running", "num_running_reqs", "inflight_requests", "requests_processing"}) {
      if (name.ends_with(gauge)) {
        counters.running = counters.running.value_or(0) + static_cast<int64_t>(value);
      }
    }
  }
  return counters;
}

Counters probeCounters(const Endpoint& endpoint, int64_t timeoutMs) {
  const HttpReply reply = ask(endpoint, "/metrics", "", timeoutMs);
  return reply.status == 200 ? parseCounters(reply.body) : Counters{.answered = reply.status != 0};
}

}  // namespace sweepd
