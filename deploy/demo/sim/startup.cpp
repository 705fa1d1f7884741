#include "deploy/demo/sim/startup.hpp"

#include <fmt/chrono.h>
#include <unistd.h>

#include <thread>

#include "cluster/process/clock.hpp"
#include "cluster/process/files.hpp"

namespace sweepd::sim {
namespace {

constexpr int kGraphs = 20;

const std::map<std::string, std::string> kFatalLines{
    {"oom", "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 16.00 GiB"},
    {"kv-budget", "Available KV cache memory: -5.34 GiB"},
    {"bad-flag", "vllm: error: unrecognized arguments: --no-such-flag"},
    {"disk-full", "OSError: [Errno 28] No space left on device"},
    {"ecc", "RuntimeError: CUDA error: uncorrectable ECC error encountered"},
    {"crash", kCrashLine},
};

void burnCpu(Seconds length) {
  const auto until = steadyClock() + length;
  while (steadyClock() < until) {
  }
}

void showBar(const std::string& title, int steps, Seconds length) {
  for (int step = 0; step <= steps; ++step) {
    if (step > 0) std::this_thread::sleep_for(length / steps);
    logLine(fmt::format("{}: {}% Completed | {}/{}", title, 100 * step / steps, step, steps));
  }
}

/// The log keeps growing, as vLLM's does while a worker is stuck.
[[noreturn]] void hang() {
  for (int seconds = 60;; seconds += 60) {
    logLine(
        fmt::format("No available shared memory broadcast block found in {} seconds.", seconds));
    std::this_thread::sleep_for(100ms);
  }
}

}  // namespace

void logLine(const std::string& line) {
  writeAll(STDOUT_FILENO,
           fmt::format("INFO {:%m-%d %H:%M:%S} {}\n", fmt::gmtime(std::time(nullptr)), line));
}

bool startUp(const Options& options) {
  logLine("non-default args: {'simulated': True}");
  logLine("Starting to load model");
  showBar("Loading safetensors checkpoint shards", std::max(1, options.count("shards", "4")),
          options.seconds("load"));
  logLine("Model loading took 0.00 GiB");

  const std::string failure = options.text("fail", "");
  if (kFatalLines.contains(failure)) {
    logLine(kFatalLines.at(failure));
    logLine("RuntimeError: Engine core initialization failed. See root cause above.");
    return false;
  }
  if (failure == "spin") burnCpu(Days(365));
  if (failure == "hang") hang();
  if (!failure.empty()) throw std::invalid_argument("argument --fail: invalid choice: " + failure);

  burnCpu(options.seconds("compile"));
  logLine("torch.compile took 0.00 s in total");
  logLine("GPU KV cache size: 1,000,000 tokens");
  showBar("Capturing CUDA graphs (decode, FULL)", kGraphs, options.seconds("capture"));
  return true;
}

}  // namespace sweepd::sim
