// The streaming client. What it reports, it measured over HTTP; against the stand-in engine it says
// so.
#include <atomic>
#include <iostream>
#include <numeric>
#include <thread>

#include "deploy/demo/sim/sim.hpp"

namespace sweepd::sim {
namespace {

struct Target {
  std::string host;
  int port;
  std::string model;

  explicit Target(const Options& options)
      : host(options.text("host", "HOST", "127.0.0.1")),
        port(static_cast<int>(options.number("port", "PORT", 8000))),
        model(options.text("model", "MODEL", "sim")) {}
};

struct Sample {
  bool ok = false;
  bool simulated = false;
  double inputTokens = 0;
  double outputTokens = 0;
  double firstMs = 0;
  double totalMs = 0;
};

double millisecondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

double lastNumber(const std::string& text, const std::string& key) {
  const size_t at = text.rfind("\"" + key + "\":");
  return at == std::string::npos ? 0 : std::strtod(text.c_str() + at + key.size() + 3, nullptr);
}

Sample measureOne(const Target& target, int outputTokens) {
  const Json body{
      {"model", target.model},      {"prompt", "one two three four five six seven eight"},
      {"max_tokens", outputTokens}, {"stream", true},
      {"ignore_eos", true},         {"stream_options", {{"include_usage", true}}}};
  Sample sample;
  const auto start = std::chrono::steady_clock::now();
  const Reply reply = request(
      target.host, target.port, "/v1/completions", toWire(body), [&](const std::string& soFar) {
        if (sample.firstMs == 0 && soFar.find("data: ") != std::string::npos) {
          sample.firstMs = millisecondsSince(start);
        }
      });
  sample.totalMs = millisecondsSince(start);
  sample.ok = reply.status == 200 && reply.body.find("data: [DONE]") != std::string::npos;
  sample.simulated = reply.simulated;
  sample.inputTokens = lastNumber(reply.body, "prompt_tokens");
  sample.outputTokens = lastNumber(reply.body, "completion_tokens");
  return sample;
}

Json summarise(const std::vector<Sample>& samples,
               const std::function<double(const Sample&)>& measure) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), measure);
  std::ranges::sort(values);
  if (values.empty()) return Json::object();
  const auto at = [&](size_t percent) { return values[(values.size() - 1) * percent / 100]; };
  return {{"mean",
           std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size())},
          {"median", at(50)},
          {"p90", at(90)},
          {"p99", at(99)}};
}

/// An agentic job writes InferenceX's published form itself.
Json asAgentic(const Json& raw) {
  Environment env = currentEnvironment();
  const double gpus = std::max(1.0, std::strtod(env["GPU_COUNT"].c_str(), nullptr));
  const auto seconds = [&](const std::string& name) {
    return Json{{"mean", raw.value("mean_" + name + "_ms", 0.0) / 1000},
                {"p50", raw.value("median_" + name + "_ms", 0.0) / 1000},
                {"p90", raw.value("p90_" + name + "_ms", 0.0) / 1000}};
  };
  const double total = raw["total_token_throughput"];
  const double output = raw["output_throughput"];
  return {
      {"hw", env["RUNNER_TYPE"]},
      {"conc", raw["max_concurrency"]},
      {"image", env["IMAGE"]},
      {"recipe_fingerprint", env["RECIPE_FINGERPRINT"]},
      {"model", raw["model_id"]},
      {"infmax_model_prefix", env["MODEL_PREFIX"]},
      {"framework", env["FRAMEWORK"]},
      {"precision", env["PRECISION"]},
      {"spec_decoding", env["SPEC_DECODING"]},
      {"disagg", env["DISAGG"] == "true"},
      {"scenario_type", "agentic-coding"},
      {"is_multinode", env["IS_MULTINODE"] == "true"},
      {"tp", std::strtol(env["TP"].c_str(), nullptr, 10)},
      {"num_requests_total", raw["num_prompts"]},
      {"num_requests_successful", raw["completed"]},
      {"request_accounting", {{"records_error_dropped", raw["failed"]}}},
      {"request_metrics",
       {{"latency",
         {{"ttft", seconds("ttft")},
          {"e2el", seconds("e2el")},
          {"tpot", seconds("tpot")},
          {"intvty", {{"p50", 1000 / raw.value("median_tpot_ms", 1.0)}}}}},
        {"throughput",
         {{"output", {{"tokens_per_second", output}}},
          {"total", {{"tokens_per_second", total}}},
          {"per_gpu", {{"total_tput_tps", total / gpus}, {"output_tput_tps", output / gpus}}}}}}}};
}

}  // namespace

int bench(const Strings& arguments) {
  const Options options(arguments, {"host", "port", "model", "conc", "result", "requests",
                                    "output-tokens", "agentic"});
  const Target target(options);
  const int conc = std::max(1, static_cast<int>(options.number("conc", "CONC", 1)));
  const int outputTokens = static_cast<int>(options.number("output-tokens", 16));
  std::vector<Sample> samples(static_cast<size_t>(options.number("requests", 2 * conc)));
  const size_t requested = samples.size();
  std::atomic<size_t> next{0};
  const auto start = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> users(conc);
    for (auto& user : users) {
      user = std::jthread([&] {
        for (size_t i = 0; (i = next++) < requested;) samples[i] = measureOne(target, outputTokens);
      });
    }
  }
  const double seconds = millisecondsSince(start) / 1000;
  std::erase_if(samples, [](const Sample& sample) { return !sample.ok; });
  const auto sum = [&](double Sample::*member) {
    return std::accumulate(
        samples.begin(), samples.end(), 0.0,
        [&](double total, const Sample& sample) { return total + sample.*member; });
  };
  const double input = sum(&Sample::inputTokens);
  const double output = sum(&Sample::outputTokens);
  Json result{{"model_id", target.model},
              {"max_concurrency", conc},
              {"num_prompts", requested},
              {"completed", samples.size()},
              {"failed", requested - samples.size()},
              {"duration", seconds},
              {"total_input_tokens", input},
              {"total_output_tokens", output},
              {"output_throughput", output / seconds},
              {"total_token_throughput", (input + output) / seconds}};
  const Json latencies{{"ttft", summarise(samples, &Sample::firstMs)},
                       {"e2el", summarise(samples, &Sample::totalMs)},
                       {"tpot", summarise(samples, [](const Sample& sample) {
                          return (sample.totalMs - sample.firstMs) /
                                 std::max(1.0, sample.outputTokens - 1);
                        })}};
  for (const auto& [name, summary] : latencies.items()) {
    for (const auto& [statistic, value] : summary.items()) {
      result[statistic + "_" + name + "_ms"] = value;
    }
  }
  if (options.has("agentic")) result = asAgentic(result);
  if (std::ranges::any_of(samples, &Sample::simulated)) result["simulated"] = true;
  writeAtomically(fs::absolute(options.text(
                      "result", "", options.text("", "RESULT_FILENAME", "result") + ".json")),
                  toWire(result), 0644);
  std::cout << "Successful requests: " << samples.size() << "\nTotal generated tokens: " << output
            << '\n';
  return 0;
}

int evaluate(const Strings& arguments) {
  const Options options(arguments, {"host", "port", "model", "score"});
  if (!measureOne(Target(options), 4).ok) {
    std::cout << "All requests failed\n";
    return 1;
  }
  const Json scores{
      {"simulated", true},
      {"results", {{"gsm8k", {{"exact_match,strict-match", options.number("score", 0.96)}}}}}};
  writeAtomically(fs::absolute("results_sim.json"), toWire(scores), 0644);
  return 0;
}

}  // namespace sweepd::sim
