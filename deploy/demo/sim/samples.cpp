#include "deploy/demo/sim/samples.hpp"

#include <algorithm>
#include <functional>

#include "deploy/demo/sim/options.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::sim {
namespace {

using Latency = std::function<Milliseconds(const Sample&)>;

struct Statistics {
  Milliseconds mean{};
  Milliseconds median{};
  Milliseconds p90{};
  Milliseconds p99{};
};

Milliseconds timePerToken(const Sample& sample) {
  return (sample.toEnd - sample.toFirstToken) / std::max(1.0, sample.outputTokens - 1);
}

Statistics summarise(const Run& run, const Latency& latencyOf) {
  if (run.samples.empty()) return {};
  std::vector<Milliseconds> latencies;
  Milliseconds sum{};
  for (const auto& sample : run.samples) {
    latencies.push_back(latencyOf(sample));
    sum += latencies.back();
  }
  std::ranges::sort(latencies);
  const auto percentile = [&](size_t percent) {
    return latencies[(latencies.size() - 1) * percent / 100];
  };
  return {sum / latencies.size(), percentile(50), percentile(90), percentile(99)};
}

void addStatistics(Json& result, const std::string& name, const Statistics& statistics) {
  result["mean_" + name + "_ms"] = statistics.mean.count();
  result["median_" + name + "_ms"] = statistics.median.count();
  result["p90_" + name + "_ms"] = statistics.p90.count();
  result["p99_" + name + "_ms"] = statistics.p99.count();
}

Json statisticsInSeconds(const Statistics& statistics) {
  return {{"mean", inSeconds(statistics.mean)},
          {"p50", inSeconds(statistics.median)},
          {"p90", inSeconds(statistics.p90)}};
}

double outputRate(const Run& run) { return run.total(&Sample::outputTokens) / run.length.count(); }

double totalRate(const Run& run) {
  return run.total(&Sample::inputTokens) / run.length.count() + outputRate(run);
}

Json requestMetricsOf(const Run& run) {
  const double gpus =
      static_cast<double>(std::max<int64_t>(1, leadingInteger(variableOr("GPU_COUNT", "1"))));
  const Statistics perToken = summarise(run, timePerToken);
  const Json latency{{"ttft", statisticsInSeconds(summarise(run, &Sample::toFirstToken))},
                     {"e2el", statisticsInSeconds(summarise(run, &Sample::toEnd))},
                     {"tpot", statisticsInSeconds(perToken)},
                     {"intvty", {{"p50", run.samples.empty() ? 0 : 1s / perToken.median}}}};
  const Json throughput{
      {"output", {{"tokens_per_second", outputRate(run)}}},
      {"total", {{"tokens_per_second", totalRate(run)}}},
      {"per_gpu",
       {{"total_tput_tps", totalRate(run) / gpus}, {"output_tput_tps", outputRate(run) / gpus}}}};
  return {{"latency", latency}, {"throughput", throughput}};
}

}  // namespace

double Run::total(double Sample::*tokens) const {
  double sum = 0;
  for (const auto& sample : samples) sum += sample.*tokens;
  return sum;
}

Json rawResultOf(const Run& run) {
  Json result{{"model_id", run.model},
              {"max_concurrency", run.concurrency},
              {"num_prompts", run.requested},
              {"completed", run.samples.size()},
              {"failed", run.requested - run.samples.size()},
              {"duration", run.length.count()},
              {"benchmark_start_time_unix", run.startedAt.count()},
              {"benchmark_end_time_unix", (run.startedAt + run.length).count()},
              {"total_input_tokens", run.total(&Sample::inputTokens)},
              {"total_output_tokens", run.total(&Sample::outputTokens)},
              {"output_throughput", outputRate(run)},
              {"total_token_throughput", totalRate(run)}};
  if (run.samples.empty()) return result;
  addStatistics(result, "ttft", summarise(run, &Sample::toFirstToken));
  addStatistics(result, "e2el", summarise(run, &Sample::toEnd));
  addStatistics(result, "tpot", summarise(run, timePerToken));
  return result;
}

Json agenticResultOf(const Run& run) {
  const auto variable = [](const char* name) { return variableOr(name, ""); };
  return {{"hw", variable("RUNNER_TYPE")},
          {"conc", run.concurrency},
          {"image", variable("IMAGE")},
          {"recipe_fingerprint", variable("RECIPE_FINGERPRINT")},
          {"model", run.model},
          {"infmax_model_prefix", variable("MODEL_PREFIX")},
          {"framework", variable("FRAMEWORK")},
          {"precision", variable("PRECISION")},
          {"spec_decoding", variable("SPEC_DECODING")},
          {"disagg", variable("DISAGG") == "true"},
          {"scenario_type", "agentic-coding"},
          {"is_multinode", variable("IS_MULTINODE") == "true"},
          {"tp", leadingInteger(variable("TP"))},
          {"num_requests_total", run.requested},
          {"num_requests_successful", run.samples.size()},
          {"request_accounting", {{"records_error_dropped", run.requested - run.samples.size()}}},
          {"request_metrics", requestMetricsOf(run)}};
}

}  // namespace sweepd::sim
