// The stand-in engine. It computes nothing: tokens come on a timer that slows as the batch grows.
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "deploy/demo/sim/commands.hpp"
#include "deploy/demo/sim/network.hpp"
#include "deploy/demo/sim/startup.hpp"
#include "recipes/base/format.hpp"
#include "recipes/base/wire.hpp"

namespace sweepd::sim {
namespace {

constexpr int kOk = 200;
constexpr int kNotFound = 404;
/// With this many requests at once, a token takes twice as long.
constexpr double kBatchOfHalfSpeed = 24;
constexpr int kFirstClientPort = 40'000;
constexpr auto kNever = "1e8";

struct Request {
  std::string methodAndPath;
  Json body;
};

size_t contentLengthIn(const std::string& head) {
  constexpr std::string_view kHeader = "\ncontent-length:";
  const size_t start = lowercase(head).find(kHeader);
  return start == std::string::npos
             ? 0
             : std::strtoul(head.c_str() + start + kHeader.size(), nullptr, 10);
}

std::optional<Request> readRequest(const Fd& connection) {
  std::string bytes;
  while (!mentions(bytes, kEndOfHead)) {
    if (!receive(connection, bytes)) return std::nullopt;
  }
  const std::string head = bytes.substr(0, bytes.find(kEndOfHead) + kEndOfHead.size());
  while (bytes.size() < head.size() + contentLengthIn(head)) {
    if (!receive(connection, bytes)) return std::nullopt;
  }
  return Request{head.substr(0, head.find(" HTTP/")),
                 wire::parse<Json>(bytes.substr(head.size())).value_or(Json())};
}

void sendHead(const Fd& connection, int status, const std::string& header) {
  writeAll(
      connection.get(),
      fmt::format("HTTP/1.1 {} -\r\nX-Sweepd-Simulated: true\r\nConnection: close\r\n{}\r\n\r\n",
                  status, header));
}

void send(const Fd& connection, const std::string& body, int status = kOk) {
  sendHead(connection, status, fmt::format("Content-Length: {}", body.size()));
  writeAll(connection.get(), body);
}

void sendEvent(const Fd& connection, const std::string& data) {
  writeAll(connection.get(), "data: " + data + "\n\n");
}

Json choicesOf(const std::string& text) { return Json::array({{{"text", text}}}); }

class Engine {
 public:
  explicit Engine(const Options& options)
      : options_(options),
        model_(options.model()),
        tokenTime_(options.number("token-ms", "2") * 1ms),
        hangAfter_(options.count("hang-after", kNever)),
        crashAfter_(options.count("crash-after", kNever)) {}

  void answer(const Fd& connection) {
    const auto request = readRequest(connection);
    if (!request) return;
    const auto& [route, body] = *request;
    if (!options_.has("quiet") && route.starts_with("GET")) {
      logLine(fmt::format(R"(127.0.0.1:{} - "{} HTTP/1.1" 200 OK)", kFirstClientPort + ++probes_,
                          route));
    }

    if (route == "GET /health") return send(connection, health());
    if (route == "GET /v1/models") {
      return send(connection, wire::toLine({{"data", Json::array({{{"id", model_}}})}}));
    }
    if (route == "GET /metrics" && !options_.has("no-metrics")) {
      return send(connection,
                  fmt::format("vllm:generation_tokens_total {}\nvllm:num_requests_running {}\n",
                              tokens_.load(), running_.load()));
    }
    if (route == "POST /join" && body.is_object()) return join(connection, body);
    if (route == "POST /v1/completions" && textOf(body, "model") == model_) {
      return complete(connection, body);
    }
    send(connection, R"({"error":"not found"})", kNotFound);
  }

 private:
  std::string health() {
    const std::scoped_lock lock(mutex_);
    return options_.has("frontend")
               ? wire::toLine({{"status", "healthy"}, {"instances", instances_}})
               : "{}";
  }

  void join(const Fd& connection, const Json& instance) {
    const std::scoped_lock lock(mutex_);
    instances_.push_back(instance);
    send(connection, "{}");
  }

  void generateToken() {
    std::this_thread::sleep_for(tokenTime_ *
                                (1 + static_cast<double>(running_) / kBatchOfHalfSpeed));
    ++tokens_;
  }

  void complete(const Fd& connection, const Json& body) {
    const int64_t earlierRequests = requests_++;
    const int64_t tokens =
        options_.has("empty-completions") ? 0 : integerOf(body, "max_tokens", 16);
    const bool streams = isTrue(body, "stream");
    if (!streams) logLine("a completion probe was answered");
    if (earlierRequests >= crashAfter_) {
      logLine(kCrashLine);
      _exit(1);
    }

    ++running_;
    if (earlierRequests >= hangAfter_) std::this_thread::sleep_for(Days(365));
    if (streams) sendHead(connection, kOk, "Content-Type: text/event-stream");
    for (int64_t token = 0; token < tokens; ++token) {
      generateToken();
      if (streams) sendEvent(connection, R"({"choices":[{"text":" sim"}]})");
    }
    --running_;

    const Json usage{{"prompt_tokens", std::ranges::count(textOf(body, "prompt"), ' ') + 1},
                     {"completion_tokens", tokens}};
    if (!streams) {
      return send(connection, wire::toLine({{"choices", choicesOf(tokens > 0 ? " sim" : "")},
                                            {"usage", usage}}));
    }
    sendEvent(connection, dump({{"choices", Json::array()}, {"usage", usage}}));
    sendEvent(connection, "[DONE]");
  }

  const Options& options_;
  std::string model_;
  Seconds tokenTime_;
  int64_t hangAfter_;
  int64_t crashAfter_;
  std::atomic<int64_t> requests_{0};
  std::atomic<int64_t> running_{0};
  std::atomic<int64_t> tokens_{0};
  std::atomic<int64_t> probes_{0};
  std::mutex mutex_;
  Json instances_ = Json::array();
};

/// It waits for the front end to come up.
void joinFrontEnd(const Options& options) {
  const std::string frontEnd = options.text("join", "");
  if (frontEnd.empty()) return;
  const size_t colon = frontEnd.find(':');
  const Address address{frontEnd.substr(0, colon), std::stoi(frontEnd.substr(colon + 1))};
  const Json instance{{"component", options.text("role", variableOr("ROLE", "backend"))},
                      {"endpoint", "generate"}};
  while (!post(address, "/join", wire::toLine(instance)).ok()) std::this_thread::sleep_for(50ms);
}

}  // namespace

int serve(const Strings& arguments) {
  const Options options(arguments, {"host", "port", "model", "load", "shards", "compile", "capture",
                                    "token-ms", "fail", "hang-after", "crash-after", "no-metrics",
                                    "empty-completions", "quiet", "frontend", "join", "role"});
  Engine engine(options);
  if (!startUp(options)) return 1;
  const Fd listener = listenOn({options.text("host", "127.0.0.1"), options.port()});
  if (!listener.valid()) {
    logLine("OSError: [Errno 98] Address already in use");
    return 1;
  }
  logLine(fmt::format("Starting vLLM API server 0 on http://{}:{}",
                      options.text("host", "127.0.0.1"), options.port()));
  logLine("Application startup complete.");
  joinFrontEnd(options);

  while (true) {
    Fd accepted(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (accepted.valid()) {
      std::thread([&engine, connection = std::move(accepted)] {
        engine.answer(connection);
      }).detach();
    }
  }
}

}  // namespace sweepd::sim
