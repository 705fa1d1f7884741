#include "cluster/agent/worker/redactor.hpp"
#include "recipes/results/eval.hpp"
#include "recipes/results/throughput.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd {
namespace {

const Row kRowAt256(Json{{"model", "deepseek-ai/DeepSeek-R1"},
                         {"model-prefix", "dsr1"},
                         {"tp", 8},
                         {"conc", 256},
                         {"isl", 1024},
                         {"osl", 1024}});

/// `members` replace those of a sound result. "NaN" stands for the bare word.
std::string resultWith(const std::string& members) {
  Json result = Json::parse(
      R"({"model_id": "deepseek-ai/DeepSeek-R1", "max_concurrency": 256, "num_prompts": 1000, "completed": 1000,
    "duration": 100, "total_input_tokens": 1000000, "total_output_tokens": 1000000, "output_throughput": 10000,
    "total_token_throughput": 20000, "median_tpot_ms": 20, "std_tpot_ms": 0, "request_rate": "NaN", "request_goodput": null})");
  result.update(Json::parse("{" + members + "}"));
  return replaceAll(dump(result), R"("NaN")", "NaN");
}

std::string reasonAgainst(const std::string& raw,
                          const std::optional<std::string>& processed = {}) {
  std::vector<ResultFile> files{{"r.json", 256, raw}};
  if (processed) files.push_back({"agg_r.json", 256, *processed});
  const Judgement judgement = judgeThroughput(kRowAt256, files);
  return std::holds_alternative<Failure>(judgement) ? std::get<Failure>(judgement).message : "";
}

Strings doubtsWith(const std::string& members) {
  return std::get<Measurements>(judgeThroughput(kRowAt256, {{"r.json", 256, resultWith(members)}}))
      .at(0)
      .doubts();
}

TEST(Plausibility, WhatIsImpossibleIsRefusedByItsField) {
  EXPECT_EQ(reasonAgainst(resultWith(R"("output_file": "r.json", "stdout": "ok", "p2p_on": true)")),
            "");
  for (const auto& [members, name] : std::map<std::string, std::string>{
           {R"("completed": 3, "num_prompts": 3)", "`completed`"},
           {R"("completed": 1001)", "`num_prompts`"},
           {R"("failed": 10)", "`num_prompts`"},
           {R"("completed": -1)", "`completed`"},
           {R"("median_tpot_ms": -2)", "`median_tpot_ms`"},
           {R"("median_tpot_ms": 1e-300)", "`median_intvty`"},
           {R"("p99_ttft_ms": "NaN")", "`p99_ttft_ms`"},
           {R"("mean_ttft_ms": "fast")", "`mean_ttft_ms`"},
           {R"("total_token_throughput": 9000)", "`total_token_throughput`"},
           {R"("total_token_throughput": 1e308)", "`total_token_throughput`"},
           {R"("output_throughput": "NaN")", "`output_throughput`"},
           {R"("max_concurrency": "4")", "`max_concurrency`"},
           {R"("max_concurrency": 256.4)", "`max_concurrency`"},
           {R"("num_requests_successful": 999, "conc": 256)", "agentic"}}) {
    EXPECT_THAT(reasonAgainst(resultWith(members)), HasSubstr(name)) << members;
  }
}

TEST(Plausibility, AProcessorsRowIsJudgedToo) {
  EXPECT_EQ(
      reasonAgainst(resultWith(""), R"({"conc": 256, "tput_per_gpu": 5, "std_intvty": Infinity})"),
      "");
  EXPECT_THAT(reasonAgainst(resultWith(""), R"({"num_requests_successful": 9})"),
              HasSubstr("agentic"));
  EXPECT_THAT(reasonAgainst(resultWith(""), "{}"), HasSubstr("agg_r.json has no `tput_per_gpu`"));
  EXPECT_THAT(reasonAgainst(resultWith(""), R"({"conc": 4, "tput_per_gpu": 5})"),
              HasSubstr("`conc`"));
  EXPECT_THAT(reasonAgainst(resultWith(""), R"({"tput_per_gpu": 5, "median_tpot": -1})"),
              HasSubstr("`median_tpot`"));
}

TEST(Plausibility, WhatIsOnlyUnlikelyIsMarked) {
  for (const auto* model : {"deepseek-ai/DeepSeek-R1", "/model", "deepseek-r1", "dsr1-fp8"}) {
    EXPECT_EQ(doubtsWith(R"("model_id": )" + dump(model)), Strings{}) << model;
  }
  EXPECT_THAT(doubtsWith(R"("model_id": "meta/Llama")"), ElementsAre(HasSubstr("meta/Llama")));
  EXPECT_THAT(
      doubtsWith(R"("total_output_tokens": 1000, "duration": 0.1, "total_token_throughput": 1e7)"),
      ElementsAre(HasSubstr("had 1 output tokens")));
  EXPECT_THAT(doubtsWith(R"("duration": 1000)"), ElementsAre(HasSubstr("`duration`")));
  EXPECT_THAT(doubtsWith(R"("total_token_throughput": 9e12)"),
              ElementsAre(HasSubstr("`total_token_throughput`")));

  const Judgement processed = judgeThroughput(
      kRowAt256, {{"r.json", 256, resultWith("")},
                  {"agg_r.json", 256, R"({"tput_per_gpu": 5, "model": "meta/other"})"}});
  EXPECT_THAT(std::get<Measurements>(processed).at(0).doubts(),
              ElementsAre(HasSubstr("meta/other"), HasSubstr("`tput_per_gpu`")));
}

TEST(Plausibility, AScoreIsAShare) {
  for (const std::string score : {"NaN", "96"}) {
    const ResultFile file{
        "results.json", {}, R"({"results": {"t": {"exact_match,a": )" + score + "}}}"};
    EXPECT_TRUE(std::holds_alternative<Failure>(judgeEval(kRowAt256, {file}, {}))) << score;
  }
}

TEST(Plausibility, AShortSecretIsBlankedOnlyInTextValues) {
  EXPECT_EQ(agent::redactResult("Traceback: hush", {{"A", "hush"}}), "Traceback: ***");
  EXPECT_EQ(agent::redactResult(R"({"hush-hush-123": 1})", {{"A", "hush-hush-123"}}),
            R"({"***": 1})");
  EXPECT_EQ(agent::redactResult(R"({"tput" : 1024, "a\"": ["x tput\" 1024"]})",
                                {{"A", "tput"}, {"B", "1024"}}),
            R"({"tput" : 1024, "a\"": ["x ***\" ***"]})");
}

}  // namespace
}  // namespace sweepd
