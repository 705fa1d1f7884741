// The stand-in engine. It computes nothing: tokens come on a timer that slows as the batch grows.
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <iostream>
#include <mutex>
#include <thread>

#include "cluster/diagnose/patterns.hpp"
#include "deploy/demo/sim/sim.hpp"

namespace sweepd::sim {
namespace {

void log(const std::string& line) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%m-%d %H:%M:%S ", gmtime_r(&now, &parts));
  writeAll(STDOUT_FILENO, "INFO " + std::string(stamp.data()) + line + "\n");
}

void burn(double seconds) {
  for (const int64_t until = steadyClockMs() + static_cast<int64_t>(seconds * 1000);
       steadyClockMs() < until;) {
  }
}

void showBar(const std::string& title, int steps, double seconds) {
  for (int step = 0; step <= steps; ++step) {
    log(title + ": " + std::to_string(100 * step / steps) + "% Completed | " +
        std::to_string(step) + "/" + std::to_string(steps));
    if (step < steps) {
      pause(seconds / steps);
    }
  }
}

/// False when the start-up ends in the failure that was asked for.
bool startUp(const Options& options) {
  static const std::map<std::string, std::string> fatal{
      {"oom", "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 16.00 GiB"},
      {"kv-budget", "Available KV cache memory: -5.34 GiB"},
      {"bad-flag", "vllm: error: unrecognized arguments: --no-such-flag"},
      {"disk-full", "OSError: [Errno 28] No space left on device"},
      {"ecc", "RuntimeError: CUDA error: uncorrectable ECC error encountered"},
      {"crash", "RuntimeError: CUDA error: an illegal memory access was encountered"}};
  const std::string failure = options.text("fail", "", "");
  log("non-default args: {'simulated': True}");
  log("Starting to load model");
  showBar("Loading safetensors checkpoint shards",
          std::max(1, static_cast<int>(options.number("shards", 4))), options.number("load", 0));
  log("Model loading took 0.00 GiB");
  if (fatal.contains(failure)) {
    log(fatal.at(failure));
    log("RuntimeError: Engine core initialization failed. See root cause above.");
    return false;
  }
  if (failure == "spin") burn(1e6);
  for (int waited = 1; failure == "hang"; ++waited) {
    log("No available shared memory broadcast block found in " + std::to_string(60 * waited) +
        " seconds.");
    pause(0.1);
  }
  if (!failure.empty()) throw std::invalid_argument("argument --fail: invalid choice: " + failure);
  burn(options.number("compile", 0));
  log("torch.compile took 0.00 s in total");
  log("GPU KV cache size: 1,000,000 tokens");
  showBar("Capturing CUDA graphs (decode, FULL)", 20, options.number("capture", 0));
  return true;
}

class Engine {
 public:
  explicit Engine(const Options& options)
      : options_(options),
        model_(options.text("model", "MODEL", "sim")),
        tokenMs_(options.number("token-ms", 2)),
        hangAfter_(options.number("hang-after", 1e8)),
        crashAfter_(options.number("crash-after", 1e8)) {}

  void answer(const Fd& connection) {
    std::string bytes;
    size_t end = 0;
    while ((end = bytes.find("\r\n\r\n")) == std::string::npos ||
           bytes.size() < end + 4 + contentLength(bytes)) {
      if (!drain(connection.get(), bytes, 1)) return;
    }
    const std::string start = bytes.substr(0, bytes.find(" HTTP/"));
    const Json body = Json::parse(bytes.substr(end + 4), nullptr, false);
    if (!options_.has("quiet") && start.starts_with("GET")) {
      log("127.0.0.1:" + std::to_string(40000 + ++probes_) + " - \"" + start +
          " HTTP/1.1\" 200 OK");
    }
    if (start == "GET /health") return send(connection, 200, health());
    if (start == "GET /v1/models") {
      return send(connection, 200, toWire({{"data", Json::array({{{"id", model_}}})}}));
    }
    if (start == "GET /metrics" && !options_.has("no-metrics")) {
      return send(connection, 200,
                  "vllm:generation_tokens_total " + std::to_string(tokens_) +
                      "\nvllm:num_requests_running " + std::to_string(running_) + "\n");
    }
    if (start == "POST /join" && body.is_object()) {
      const std::scoped_lock lock(mutex_);
      instances_.push_back(body);
      return send(connection, 200, "{}");
    }
    if (start == "POST /v1/completions" && body.is_object() && body.value("model", "") == model_) {
      return complete(connection, body);
    }
    send(connection, 404, R"({"error":"not found"})");
  }

 private:
  static size_t contentLength(const std::string& request) {
    const size_t at = foldCase(request).find("\ncontent-length:");
    return at == std::string::npos ? 0 : std::strtoul(request.c_str() + at + 16, nullptr, 10);
  }

  static std::string head(int status) {
    return "HTTP/1.1 " + std::to_string(status) +
           " -\r\nX-Sweepd-Simulated: true\r\nConnection: close\r\n";
  }
  static void send(const Fd& connection, int status, const std::string& body) {
    writeAll(connection.get(),
             head(status) + "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body);
  }

  std::string health() {
    const std::scoped_lock lock(mutex_);
    return options_.has("frontend") ? toWire({{"status", "healthy"}, {"instances", instances_}})
                                    : "{}";
  }

  void complete(const Fd& connection, const Json& body) {
    const auto served = static_cast<double>(requests_++);
    const int count = options_.has("empty-completions") ? 0 : body.value("max_tokens", 16);
    const bool streaming = body.value("stream", false);
    if (!streaming) log("a completion probe was answered");
    if (served >= crashAfter_) {
      log("RuntimeError: CUDA error: an illegal memory access was encountered");
      _exit(1);
    }
    ++running_;
    if (served >= hangAfter_) pause(1e6);
    if (streaming) {
      writeAll(connection.get(), head(200) + "Content-Type: text/event-stream\r\n\r\n");
    }
    for (int token = 0; token < count; ++token, ++tokens_) {
      pause(tokenMs_ / 1000 * (1 + static_cast<double>(running_) / 24));
      if (streaming) writeAll(connection.get(), "data: {\"choices\":[{\"text\":\" sim\"}]}\n\n");
    }
    --running_;
    const Json usage{{"prompt_tokens", std::ranges::count(body.value("prompt", ""), ' ') + 1},
                     {"completion_tokens", count}};
    if (streaming) {
      writeAll(connection.get(), "data: " + toWire({{"choices", Json::array()}, {"usage", usage}}) +
                                     "\ndata: [DONE]\n\n");
    } else {
      send(connection, 200,
           toWire({{"choices", Json::array({{{"text", count > 0 ? " sim" : ""}}})},
                   {"usage", usage}}));
    }
  }

  const Options& options_;
  std::string model_;
  double tokenMs_;
  double hangAfter_;
  double crashAfter_;
  std::atomic<int64_t> requests_{0};
  std::atomic<int64_t> running_{0};
  std::atomic<int64_t> tokens_{0};
  std::atomic<int64_t> probes_{0};
  std::mutex mutex_;
  Json instances_ = Json::array();
};

}  // namespace

int serve(const Strings& arguments) {
  const Options options(arguments, {"host", "port", "model", "load", "shards", "compile", "capture",
                                    "token-ms", "fail", "hang-after", "crash-after", "no-metrics",
                                    "empty-completions", "quiet", "frontend", "join", "role"});
  Engine engine(options);
  if (!startUp(options)) return 1;
  const Fd listener = openSocket(options.text("host", "", "127.0.0.1"),
                                 static_cast<int>(options.number("port", "PORT", 8000)), true);
  if (!listener.valid()) {
    log("OSError: [Errno 98] Address already in use");
    return 1;
  }
  log("Application startup complete.");
  if (const std::string frontend = options.text("join", "", ""); !frontend.empty()) {
    const size_t colon = frontend.find(':');
    const std::string instance =
        toWire({{"component", options.text("role", "ROLE", "backend")}, {"endpoint", "generate"}});
    while (
        request(frontend.substr(0, colon), std::stoi(frontend.substr(colon + 1)), "/join", instance)
            .status != 200) {
      pause(0.05);
    }
  }
  while (true) {
    Fd connection(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!connection.valid()) continue;
    std::thread([&engine, held = std::move(connection)] {
      try {
        engine.answer(held);
      } catch (const Json::exception&) {
        log("a malformed request was dropped");
      }
    }).detach();
  }
}

}  // namespace sweepd::sim
