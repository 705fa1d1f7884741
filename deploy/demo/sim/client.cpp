// The streaming client. What it reports, it measured over HTTP. Against the stand-in engine it says
// so.
#include <atomic>
#include <iostream>
#include <random>
#include <thread>

#include "deploy/demo/sim/commands.hpp"
#include "deploy/demo/sim/network.hpp"
#include "deploy/demo/sim/options.hpp"
#include "deploy/demo/sim/samples.hpp"
#include "recipes/base/wire.hpp"

namespace sweepd::sim {
namespace {

using Clock = std::chrono::steady_clock;

constexpr unsigned kReadableByAll = 0644;
constexpr int kEvalTokens = 4;

struct Target {
  Address address;
  std::string model;
};

Target targetOf(const Options& options) {
  return {{options.text("host", variableOr("HOST", "127.0.0.1")), options.port()}, options.model()};
}

/// From the last event of a stream that has the key.
double lastNumberIn(const std::string& stream, const std::string& key) {
  const std::string marker = "\"" + key + "\":";
  const size_t start = stream.rfind(marker);
  return start == std::string::npos ? 0
                                    : std::strtod(stream.c_str() + start + marker.size(), nullptr);
}

/// Of random tokens, so that no request finds its prompt in the server's cache. Every vocabulary
/// has these ids.
Json promptOf(int tokens) {
  if (tokens == 0) return "one two three four five six seven eight";
  thread_local std::mt19937 random(std::random_device{}());
  std::uniform_int_distribution<int> anyToken(10, 250);
  std::vector<int> ids(tokens);
  std::ranges::generate(ids, [&] { return anyToken(random); });
  return ids;
}

std::optional<Sample> measureRequest(const Target& target, int outputTokens, int inputTokens = 0) {
  const Json body{{"model", target.model},      {"prompt", promptOf(inputTokens)},
                  {"max_tokens", outputTokens}, {"stream", true},
                  {"ignore_eos", true},         {"stream_options", {{"include_usage", true}}}};
  const auto sentAt = Clock::now();
  std::optional<Clock::time_point> firstTokenAt;
  const Reply reply =
      post(target.address, "/v1/completions", wire::toLine(body), [&](const std::string& soFar) {
        if (!firstTokenAt && mentions(soFar, "data: ")) firstTokenAt = Clock::now();
      });
  if (!firstTokenAt || !reply.ok() || !mentions(reply.bytes, "data: [DONE]")) return std::nullopt;
  return Sample{.isSimulated = reply.isSimulated(),
                .inputTokens = lastNumberIn(reply.bytes, "prompt_tokens"),
                .outputTokens = lastNumberIn(reply.bytes, "completion_tokens"),
                .toFirstToken = *firstTokenAt - sentAt,
                .toEnd = Clock::now() - sentAt};
}

Run measureRun(const Options& options) {
  const Target target = targetOf(options);
  const int outputTokens = options.count("output-tokens", "16");
  const int inputTokens = options.count("input-tokens", "0");
  Run run{.model = target.model,
          .concurrency = std::max(1, options.count("conc", variableOr("CONC", "1")))};
  run.requested = options.count("requests", std::to_string(2 * run.concurrency));

  std::vector<std::optional<Sample>> samples(run.requested);
  std::atomic<size_t> next{0};
  const auto sendRequests = [&] {
    for (size_t i = next++; i < samples.size(); i = next++) {
      samples[i] = measureRequest(target, outputTokens, inputTokens);
    }
  };
  run.startedAt = std::chrono::system_clock::now().time_since_epoch();
  const auto startedAt = Clock::now();
  std::vector<std::thread> users;
  for (int user = 0; user < run.concurrency; ++user) users.emplace_back(sendRequests);
  for (auto& user : users) user.join();
  run.length = Clock::now() - startedAt;

  for (const auto& sample : samples) {
    if (sample) run.samples.push_back(*sample);
  }
  return run;
}

}  // namespace

int bench(const Strings& arguments) {
  const Options options(arguments, {"host", "port", "model", "conc", "result", "requests",
                                    "input-tokens", "output-tokens", "agentic"});
  const Run run = measureRun(options);
  Json result = options.has("agentic") ? agenticResultOf(run) : rawResultOf(run);
  if (std::ranges::any_of(run.samples, &Sample::isSimulated)) result.emplace("simulated", true);

  const std::string file =
      options.text("result", variableOr("RESULT_FILENAME", "result") + ".json");
  writeAtomically(fs::absolute(file), wire::toLine(result), kReadableByAll);
  std::cout << "Successful requests: " << run.samples.size() << '\n';
  std::cout << "Total generated tokens: " << run.total(&Sample::outputTokens) << '\n';
  return 0;
}

int evaluate(const Strings& arguments) {
  const Options options(arguments, {"host", "port", "model", "score"});
  if (!measureRequest(targetOf(options), kEvalTokens)) {
    std::cout << "All requests failed\n";
    return 1;
  }
  const Json scores{{"exact_match,strict-match", options.number("score", "0.96")}};
  writeAtomically(fs::absolute("results_sim.json"),
                  wire::toLine({{"simulated", true}, {"results", {{"gsm8k", scores}}}}),
                  kReadableByAll);
  return 0;
}

}  // namespace sweepd::sim
