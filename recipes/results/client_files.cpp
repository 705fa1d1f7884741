#include "recipes/results/client_files.hpp"

#include <ctime>
#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

constexpr double kMillisecondsPerSecond = 1000;

/// Leaves out what the client did not measure.
void copyNumber(const Json& value, Json& raw, const std::string& key, double factor = 1) {
  if (!value.is_number()) return;
  raw[key] = factor == 1 ? value : Json(value.get<double>() * factor);
}

/// By the definition of the other clients: all tokens over the whole duration.
void addThroughputFromTotals(Json& raw) {
  const double seconds = numberOf(raw, "duration").value_or(0);
  if (!(seconds > 0)) return;
  const double output = numberOf(raw, "total_output_tokens").value_or(0);
  raw.emplace("output_throughput", output / seconds);
  if (const auto input = numberOf(raw, "total_input_tokens")) {
    raw.emplace("total_token_throughput", (*input + output) / seconds);
  }
}

Json fromSglang(const Json& result) {
  Json raw = Json::object();
  for (const auto& [key, value] : result.items()) {
    if (value.is_primitive()) raw[replaceAll(key, "e2e_latency", "e2el")] = value;
  }
  raw["client"] = "sglang";
  const double summed = numberOf(result, "input_throughput").value_or(0) +
                        numberOf(result, "output_throughput").value_or(0);
  raw["total_token_throughput"] = numberOf(result, "total_throughput").value_or(summed);
  return raw;
}

double millisecondsIn(const std::string& unit, const std::string& name) {
  static const std::map<std::string, double> factors{
      {"ns", 1e-6}, {"us", 1e-3}, {"ms", 1}, {"s", 1000}, {"sec", 1000}};
  const auto factor = factors.find(unit);
  if (factor == factors.end()) {
    throw InvalidResult(fmt::format("AIPerf's `{}` has the unknown unit `{}`", name, unit));
  }
  return factor->second;
}

/// Later releases state it for each phase.
const Json& concurrencyOfAiperf(const Json& config) {
  for (const auto& phase : field(config, "phases")) {
    if (textOf(phase, "name") == "profiling") return field(phase, "concurrency");
  }
  return dig(config, {"loadgen", "concurrency"});
}

/// AIPerf names no time zone. A container's is UTC, and any other would miss the power readings.
Json unixTimeOf(const std::string& date) {
  std::tm parts{};
  const char* fraction = strptime(date.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (fraction == nullptr) return nullptr;
  return static_cast<double>(timegm(&parts)) +
         (*fraction == '.' ? std::strtod(fraction, nullptr) : 0);
}

Json fromAiperf(const Json& result) {
  if (isTrue(result, "was_cancelled")) {
    throw InvalidResult("AIPerf's run was cancelled", Blame::Transient);
  }
  Json raw{{"client", "aiperf"}};
  copyNumber(unixTimeOf(textOf(result, "start_time")), raw, "benchmark_start_time_unix");
  copyNumber(unixTimeOf(textOf(result, "end_time")), raw, "benchmark_end_time_unix");
  copyNumber(concurrencyOfAiperf(field(result, "input_config")), raw, "max_concurrency");
  for (const auto& [name, key] : {std::pair{"request_count", "completed"},
                                  {"error_request_count", "failed"},
                                  {"total_isl", "total_input_tokens"},
                                  {"total_osl", "total_output_tokens"},
                                  {"output_token_throughput", "output_throughput"},
                                  {"total_token_throughput", "total_token_throughput"}}) {
    copyNumber(dig(result, {name, "avg"}), raw, key);
  }
  if (const Json& duration = field(result, "benchmark_duration"); duration.is_object()) {
    copyNumber(
        field(duration, "avg"), raw, "duration",
        millisecondsIn(textOf(duration, "unit"), "benchmark_duration") / kMillisecondsPerSecond);
  }
  addThroughputFromTotals(raw);
  // Its inter-token latency is a request's mean, which InferenceX calls TPOT.
  for (const auto& [name, metric] : {std::pair{"time_to_first_token", "ttft"},
                                     {"inter_token_latency", "tpot"},
                                     {"inter_chunk_latency", "itl"},
                                     {"request_latency", "e2el"}}) {
    const Json& values = field(result, name);
    if (!values.is_object()) continue;
    const double factor = millisecondsIn(textOf(values, "unit"), name);
    for (const auto& [theirs, ours] : {std::pair{"avg", "mean"},
                                       {"p50", "median"},
                                       {"std", "std"},
                                       {"p90", "p90"},
                                       {"p99", "p99"}}) {
      copyNumber(field(values, theirs), raw, fmt::format("{}_{}_ms", ours, metric), factor);
    }
  }
  return raw;
}

void addGuideLlmLatency(const Json& values, const std::string& metric, double factor, Json& raw) {
  for (const auto& [theirs, ours] :
       {std::pair{"mean", "mean"}, {"median", "median"}, {"std_dev", "std"}}) {
    copyNumber(field(values, theirs), raw, fmt::format("{}_{}_ms", ours, metric), factor);
  }
  for (const auto& [theirs, ours] : {std::pair{"p90", "p90"}, {"p99", "p99"}, {"p999", "p99.9"}}) {
    copyNumber(dig(values, {"percentiles", theirs}), raw, fmt::format("{}_{}_ms", ours, metric),
               factor);
  }
}

const Json& benchmarkAt(const Json& benchmarks, std::optional<int64_t> conc) {
  if (benchmarks.size() == 1) return benchmarks.front();
  const auto found = std::find_if(benchmarks.begin(), benchmarks.end(), [&](const Json& any) {
    return conc && dig(any, {"config", "strategy", "streams"}) == *conc;
  });
  if (found != benchmarks.end()) return *found;
  throw InvalidResult(fmt::format(
      "GuideLLM's file has {} benchmarks, and none is of this concurrency", benchmarks.size()));
}

Json fromGuideLlm(const Json& benchmark) {
  const Json& metrics = field(benchmark, "metrics");
  const auto successful = [&](const char* name) -> const Json& {
    return dig(metrics, {name, "successful"});
  };
  Json raw{{"client", "guidellm"}};
  copyNumber(dig(benchmark, {"config", "strategy", "streams"}), raw, "max_concurrency");
  copyNumber(field(benchmark, "duration"), raw, "duration");
  copyNumber(field(benchmark, "start_time"), raw, "benchmark_start_time_unix");
  copyNumber(field(benchmark, "end_time"), raw, "benchmark_end_time_unix");
  // Its `incomplete` requests were only cut off by the end of the run.
  copyNumber(dig(metrics, {"request_totals", "successful"}), raw, "completed");
  copyNumber(dig(metrics, {"request_totals", "errored"}), raw, "failed");
  copyNumber(field(successful("prompt_token_count"), "total_sum"), raw, "total_input_tokens");
  copyNumber(field(successful("output_token_count"), "total_sum"), raw, "total_output_tokens");
  copyNumber(field(successful("tokens_per_second"), "mean"), raw, "total_token_throughput");
  copyNumber(field(successful("output_tokens_per_second"), "mean"), raw, "output_throughput");
  addThroughputFromTotals(raw);
  // Its `time_per_output_token_ms` includes the first token.
  addGuideLlmLatency(successful("time_to_first_token_ms"), "ttft", 1, raw);
  addGuideLlmLatency(successful("inter_token_latency_ms"), "tpot", 1, raw);
  addGuideLlmLatency(successful("request_latency"), "e2el", kMillisecondsPerSecond, raw);
  return raw;
}

/// vLLM and SGLang may append one object a line, and then the last is this run's.
Json lastObjectIn(const ResultFile& file) {
  const std::string_view text = trim(file.text);
  const size_t lastLine = text.rfind("\n{");
  const bool isLines =
      lastLine != std::string::npos && trim(text.substr(0, lastLine)).ends_with('}');
  return parseResultFile(
      isLines ? ResultFile{file.name, file.conc, std::string(text.substr(lastLine))} : file);
}

}  // namespace

Json readClientFile(const ResultFile& file) {
  Json result = lastObjectIn(file);
  if (result.contains("num_requests_successful")) return result;
  if (result.contains("completed")) {
    const bool isOfSglang =
        result.contains("input_throughput") && !result.contains("total_token_throughput");
    return isOfSglang ? fromSglang(result) : result;
  }
  if (result.contains("request_count") || result.contains("was_cancelled")) {
    return fromAiperf(result);
  }
  if (field(result, "benchmarks").is_array()) {
    return fromGuideLlm(benchmarkAt(result.at("benchmarks"), file.conc));
  }
  throw InvalidResult(file.name +
                      " is of no known client: looked for `completed` (InferenceX, vllm bench "
                      "serve, sglang.bench_serving), "
                      "`request_count` (AIPerf), `benchmarks` (GuideLLM) and "
                      "`num_requests_successful` (an agentic row)");
}

}  // namespace sweepd
