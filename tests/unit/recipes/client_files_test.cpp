// Result files of the clients, cut down to the keys that are read.
#include "recipes/results/throughput.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd {
namespace {

Judgement judged(const std::string& text) {
  return judgeThroughput(Row(Json{{"tp", 2}, {"conc", 4}}), {{"r.json", 4, text}});
}
Json publishedFor(const std::string& text) {
  return std::get<Measurements>(judged(text)).at(0).json();
}
std::string refusalOf(const std::string& text) { return std::get<Failure>(judged(text)).message; }

TEST(ClientFiles, OfSglangsLinesTheLastCounts) {
  const std::string line =
      R"({"max_concurrency": null, "concurrency": 3.7, "request_rate": Infinity, "completed": 9, "total_output_tokens": 90,)"
      R"( "input_throughput": 60, "output_throughput": OUT, "median_e2e_latency_ms": 1500, "median_tpot_ms": 20, "server_info": {"api_key": "k"}})";
  const Json row =
      publishedFor(replaceAll(line, "OUT", "1") + "\r\n" + replaceAll(line, "OUT", "40") + "\r\n");
  EXPECT_EQ(row["tput_per_gpu"], 50);
  EXPECT_EQ(row["median_e2el"], 1.5);
  EXPECT_EQ(row["median_intvty"], 50);
  EXPECT_EQ(row["conc"], 4);
}

TEST(ClientFiles, AiperfsUnitsAreObeyedAndItsInterTokenLatencyIsTpot) {
  const std::string file = R"({
  "request_count": {"avg": 100.0}, "total_isl": {"avg": 6000.0}, "total_osl": {"avg": 2000.0},
  "benchmark_duration": {"unit": "sec", "avg": 10.0}, "output_token_throughput": {"avg": 200.0},
  "time_to_first_token": {"unit": "us", "p50": 250000}, "inter_token_latency": {"unit": "ms", "p50": 25, "p99": 40},
  "inter_chunk_latency": {"unit": "ms", "p50": 24}, "was_cancelled": false
})";
  const Json row = publishedFor(file);
  EXPECT_EQ(row["tput_per_gpu"], 400);
  EXPECT_EQ(row["median_ttft"], 0.25);
  EXPECT_EQ(row["p99_tpot"], 0.04);
  EXPECT_EQ(row["median_itl"], 0.024);
  EXPECT_FALSE(row.contains("median_e2el"));
  for (
      const std::string config :
      {R"({"loadgen": {"concurrency": 2}})",
       R"({"phases": [{"name": "warmup", "concurrency": 4}, {"name": "profiling", "concurrency": 2}]})"}) {
    EXPECT_THAT(refusalOf(replaceAll(file, "false", R"(false, "input_config": )" + config)),
                HasSubstr("at concurrency 2"));
  }
  EXPECT_THAT(refusalOf(replaceAll(file, "false", "true")), HasSubstr("cancelled"));
  EXPECT_THAT(refusalOf(replaceAll(file, "false", R"(false, "error_request_count": {"avg": 30})")),
              HasSubstr("30 of 130 requests failed"));
  EXPECT_THAT(refusalOf(R"({"error_request_count": {"avg": 3}, "was_cancelled": false})"),
              HasSubstr("no request succeeded"));
}

TEST(ClientFiles, OfGuideLlmsBenchmarksThatOfTheConcurrencyCounts) {
  const std::string benchmark =
      R"({"config": {"strategy": {"streams": CONC}}, "duration": 10, "metrics": {
    "request_totals": {"successful": 50, "errored": 0, "incomplete": 4},
    "output_token_count": {"successful": {"total_sum": 1000}},
    "tokens_per_second": {"successful": {"mean": CONC00}}, "output_tokens_per_second": {"successful": {"mean": 100}},
    "request_latency": {"successful": {"median": 1.5, "percentiles": {"p999": 2}}},
    "time_per_output_token_ms": {"successful": {"median": 99}}, "inter_token_latency_ms": {"successful": {"median": 20}}}})";
  const auto fileOf = [&](const char* first, const char* second) {
    return R"({"benchmarks": [)" + replaceAll(benchmark, "CONC", first) + "," +
           replaceAll(benchmark, "CONC", second) + "]}";
  };
  const Json row = publishedFor(fileOf("2", "4"));
  EXPECT_EQ(row["tput_per_gpu"], 200);
  EXPECT_EQ(row["median_tpot"], 0.02);
  EXPECT_EQ(row["median_e2el"], 1.5);
  EXPECT_EQ(row["p99.9_e2el"], 2);
  EXPECT_THAT(refusalOf(fileOf("2", "8")), HasSubstr("none is of this concurrency"));
}

TEST(ClientFiles, AnUnknownShapeIsToldWhatWasLookedFor) {
  EXPECT_THAT(
      refusalOf(R"({"tokens": 5})"),
      AllOf(HasSubstr("`completed`"), HasSubstr("`request_count`"), HasSubstr("`benchmarks`")));
}

}  // namespace
}  // namespace sweepd
