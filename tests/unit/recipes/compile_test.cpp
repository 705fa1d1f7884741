// The recipe compiler, for what srtctl's recorded launches do not show.
#include "recipes/compile/compile.hpp"
#include "recipes/compile/features.hpp"
#include "recipes/compile/reading.hpp"
#include "recipes/yaml/yaml.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd::srt {
namespace {

Json recipeOfText(const std::string& text) {
  Problems problems;
  const auto root = yaml::parse(
      "schema: 2\nmodel: {path: 'hf:org/m'}\nbenchmark: {type: custom, command: run}\n" + text,
      "r.yaml", problems);
  problems.throwIfErrors();
  return yaml::toJson(*root);
}

CompiledRecipe compiledOf(const std::string& text) {
  const Json recipe = recipeOfText(text);
  EXPECT_THAT(missingFeatures(recipe), IsEmpty());
  return compile(readRecipe(recipe), Row(Json{{"conc", 4}}), {.gpusPerNode = 8});
}

const Process& processNamed(const CompiledRecipe& compiled, const std::string& id) {
  const auto found = std::ranges::find(compiled.processes, id, &Process::id);
  if (found == compiled.processes.end()) throw std::out_of_range("no process " + id);
  return *found;
}

std::string commandOf(const CompiledRecipe& compiled, const std::string& id) {
  return join(processNamed(compiled, id).program.argv, " ");
}

std::vector<int> offsetsOf(const CompiledRecipe& compiled, const std::string& name) {
  const auto found = std::ranges::find(compiled.ports, name, &PortBlock::name);
  return found == compiled.ports.end() ? std::vector<int>{} : found->offsets;
}

TEST(Compile, AtomKeepsUnderscoresAndItsRouterWaitsForItsWorkers) {
  const auto compiled = compiledOf(R"(
engine: atom
frontend: {type: atomesh, enable_multiple_frontends: false}
roles:
  prefill: {nodes: 1, workers: 1, gpus: 4, args: {kv_cache_dtype: fp8}}
  decode: {nodes: 1, workers: 1, gpus: 8})");
  EXPECT_THAT(commandOf(compiled, "prefill0.0"),
              AllOf(HasSubstr("python3 -m atom.entrypoints.openai_server --model org/m --host "
                              "0.0.0.0 --server-port <port:http:prefill0.0> -tp 4"),
                    HasSubstr("kv_producer"), HasSubstr("--kv_cache_dtype fp8")));
  EXPECT_THAT(
      commandOf(compiled, "frontend0"),
      HasSubstr("atomesh launch --pd-disaggregation --prefill http://<ip:0>:<port:http:prefill0.0> "
                "--decode http://<ip:1>:<port:http:decode0.0>"));
  EXPECT_THAT(processNamed(compiled, "frontend0").after, ElementsAre("prefill0.0", "decode0.0"));
}

TEST(Compile, TileRtDecodesBehindItsRouterWithAnImageOfItsOwn) {
  const auto compiled = compiledOf(R"(
frontend: {type: tilert-router, enable_multiple_frontends: false}
roles:
  prefill: {engine: vllm, nodes: 1, workers: 1, gpus: 8}
  decode: {engine: tilert, container: tile/rt, nodes: 1, workers: 1, gpus: 8})");
  EXPECT_THAT(
      commandOf(compiled, "decode0.0"),
      HasSubstr("python -m tilert.pd_vllm.decode_server --engine tilert --http-port <port:"));
  EXPECT_EQ(processNamed(compiled, "decode0.0").program.image, "tile/rt");
  EXPECT_THAT(
      commandOf(compiled, "frontend0"),
      HasSubstr(
          "pd_router --vllm-url http://<ip:0>:<port:http:prefill0.0> --decode <ip:1>:<port:"));
}

TEST(Compile, APortThatTheRecipeSpellsOutIsLeasedWhereverItStands) {
  const auto compiled = compiledOf(R"(
engine: sglang
frontend: {type: sglang}
environment: {METRICS: "http://localhost:8000/metrics", SIDE_PORT: "5600", TRANSPORT: "4096",
  REDIS_HOST: cache.example, REDIS_PORT: 6379, https_proxy: "http://localhost:3128"}
roles: {agg: {nodes: 1, workers: 1, gpus: 2, args: {port: 8000, side-port: 5600, max-tokens: 8000}}})");
  const Process& worker = processNamed(compiled, "agg0.0");
  EXPECT_EQ(worker.env.at("METRICS"), "http://localhost:<port:public>/metrics");
  EXPECT_EQ(worker.env.at("TRANSPORT"), "4096");
  EXPECT_EQ(worker.env.at("REDIS_PORT"), "6379");
  EXPECT_EQ(worker.env.at("https_proxy"), "http://localhost:3128");
  EXPECT_THAT(worker.env.at("SIDE_PORT"), testing::StartsWith("<port:"));
  EXPECT_THAT(commandOf(compiled, "agg0.0"),
              AllOf(HasSubstr("--port <port:public> "), HasSubstr("--max-tokens 8000"),
                    HasSubstr("--side-port " + worker.env.at("SIDE_PORT"))));
  EXPECT_EQ(compiled.gpusPerNode, 2);
}

TEST(Compile, SglangWithDpAttentionGetsThePortsThatItDerives) {
  const auto compiled = compiledOf(R"(
frontend: {type: sglang}
roles: {agg: {nodes: 1, workers: 1, gpus: 8, args: {enable-dp-attention: true, dp-size: 8}}})");
  EXPECT_THAT(offsetsOf(compiled, "public"), testing::IsSupersetOf({0, 233, 234, 247}));
}

TEST(Compile, NamesEachFeatureThatItLacks) {
  const Json recipe = recipeOfText(R"(
engine: trtllm
frontend: {type: vllm-router}
sbatch_directives: {partition: other, mem: "0"}
het_jobs: false
services: [{name: side, command: [sleep]}]
roles: {agg: {nodes: 1, restart: always}})");
  EXPECT_THAT(missingFeatures(recipe),
              ElementsAre("a service that is not critical", "roles.*.restart",
                          "sbatch_directives.partition", "trtllm behind vllm-router"));
}

TEST(Compile, RefusesWorkersThatDoNotFitTheirNodes) {
  EXPECT_THAT(errorOf([] { compiledOf("roles: {agg: {nodes: 1, workers: 3, gpus: 4}}"); }),
              HasSubstr("node"));
}

}  // namespace
}  // namespace sweepd::srt
