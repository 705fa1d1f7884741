// Master configs from F0 to F5, and what `check` says of them.
#include "recipes/changelog/labels.hpp"
#include "recipes/changelog/plan.hpp"
#include "recipes/changelog/priority.hpp"
#include "recipes/review/review.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd {
namespace {

constexpr auto kLaterRunners = R"(
labels: {"cluster:h200-dgxc": [a], "cluster:b300-dsxe": [b], "cluster:gb300-nv": [c]}
clusters:
  h200-dgxc: &eight {gpus-per-node: 8, available-cpu-dram-mib: 1_471_356,
                     scheduler: slurm, slurm: {partition: main, exclusive: false}}
  b300-dsxe: *eight
  gb300-nv: {<<: *eight, gpus-per-node: 4, available-cpu-dram-mib: 920_000, arch: aarch64}
)";

Plan planOf(const Catalog& catalog, const std::string& key, Rules rules) {
  return planEntries(catalog, {}, {{.keys = {key}}}, {rules});
}

std::string reviewed(std::map<std::string, std::string> files, const Strings& extraFields = {}) {
  Problems problems;
  const auto catalog =
      Catalog::load(std::make_shared<MemoryTree>(std::move(files)), extraFields, problems);
  reviewCatalog(*catalog, catalog->defaultRules(), problems);
  return allText(problems);
}

TEST(Formats, TheReferenceRecipesGiveTheirCounts) {
  const auto catalog =
      catalogOf({{"inferencex-e2e/configs/a-master.yaml", testData("reference-recipes.yaml")},
                 {"inferencex-e2e/configs/runners.yaml", kLaterRunners}});
  EXPECT_EQ(catalog->defaultRules(), Rules::September2026);
  const auto counts = [&](Rules rules) {
    Strings found;
    for (const auto& recipe : catalog->recipes()) {
      const Plan plan = planOf(*catalog, recipe.key, rules);
      found.push_back(std::to_string(plan.throughput.size()) + "+" +
                      std::to_string(plan.evals.size()));
    }
    return found;
  };
  EXPECT_THAT(counts(Rules::August2026), ElementsAre("3+0", "4+4", "8+1", "16+1", "8+2"));
  EXPECT_THAT(counts(Rules::September2026), ElementsAre("3+1", "4+4", "8+1", "16+1", "8+2"));
  const Json wide = planOf(*catalog, "*-disagg", Rules::September2026).throughput.back().row.json();
  EXPECT_EQ(wide["node-count"], 12);
  EXPECT_EQ(wide["total-cpu-dram-gb"], 771);
  EXPECT_FALSE(planOf(*catalog, "*-disagg", Rules::August2026)
                   .throughput.back()
                   .row.json()
                   .contains("node-count"));
}

std::map<std::string, std::string> fragments(const std::string& recipe) {
  return {{"configs/runners.yaml", kLaterRunners},
          {"configs/srt-recipes/fixed-sequence-multi.yaml", "benchmark: {type: sa-bench}"},
          {"benchmarks/multi_node/srt-slurm-recipes/d/r.yaml", recipe},
          {"configs/a-master.yaml", R"(
a:
  {image: i, model: m, model-prefix: a, precision: fp4, framework: dynamo-sglang,
   runner: "cluster:gb300-nv", multinode: true, disagg: true, kv-p2p-transfer: nixl, srt-recipe-dir: d,
   scenarios: {fixed-seq-len: [{isl: 1024, osl: 1024, search-space: [{
     conc-list: [4], srt-recipe: "r.yaml:override_wide",
     prefill: &worker {num-worker: 1, tp: 4, ep: 1, dp-attn: false}, decode: *worker}]}]}}
)"}};
}

TEST(Formats, AFragmentCountsItsNodesAndEntersTheFingerprint) {
  const std::string bundle =
      "schema: 2\nbase: {roles: {prefill: {nodes: 1}, decode: {nodes: 1, args: {x: 1}}}, services: "
      "[{type: etcd, "
      "placement: {node: dedicated}}, {type: nats, placement: {node: dedicated}}]}\n"
      "override_wide: {roles: {decode: {nodes: 3}}}\n";
  const auto rowOf = [](const std::string& recipe) {
    return planOf(*catalogOf(fragments(recipe)), "a", Rules::September2026)
        .throughput.at(0)
        .row.json();
  };
  const Json row = rowOf(bundle);
  EXPECT_EQ(row["srt-recipe"], "benchmarks/multi_node/srt-slurm-recipes/d/r.yaml:override_wide");
  EXPECT_EQ(row["node-count"], 5);
  EXPECT_EQ(row["recipe-fingerprint"],
            rowOf(bundle + "override_other: {name: other}\n")["recipe-fingerprint"]);
  EXPECT_NE(row["recipe-fingerprint"],
            rowOf(replaceAll(bundle, "x: 1", "x: 2"))["recipe-fingerprint"]);
  EXPECT_THAT(reviewed(fragments("schema: 2\nbase: {}\n")), HasSubstr("override_wide"));
}

TEST(Check, AMissingEvalRecipeIsAnError) {
  auto files = fragments(
      "schema: 2\nbase: {roles: {prefill: {nodes: 1}, decode: {nodes: 1}}}\noverride_wide: {}\n");
  std::string& master = files["configs/a-master.yaml"];
  master = replaceAll(master, "conc-list: [4],", "conc-list: [4], eval-srt-recipe: gone.yaml,");
  EXPECT_THAT(reviewed(files),
              AllOf(HasSubstr("error"), HasSubstr("d/gone.yaml is not in the repository")));
}

TEST(Check, ExactlyOneVariantMustFitEachPoint) {
  const auto withEnvironment = [](const std::string& env) {
    const std::string recipe =
        "schema: 2\nbase:\n  engine: vllm\n  roles: {agg: {nodes: 1, workers: 1, gpus: 2, args: "
        "{tensor-parallel-size: "
        "2}}}\n"
        "  benchmark: {command: bash srt_fixed_sequence.sh}\nzip_override_tp2: {benchmark: {env: "
        "{" +
        env + "}}}\n";
    return reviewed(
        {{"configs/a-master.yaml", entryOf("a", "{tp: 2, conc-list: [1, 2], srt-recipe: r.yaml}")},
         {"r.yaml", recipe}});
  };
  EXPECT_EQ(withEnvironment("CONC: [1, 2]"), "");
  EXPECT_THAT(withEnvironment("CONC: [1, 2], KV_OFFLOADING: [none]"),
              HasSubstr("KV_OFFLOADING is `none` in the recipe and empty for the point"));
  EXPECT_THAT(withEnvironment("CONC: [1, 2, 2]"), HasSubstr("exactly one variant"));
}

TEST(Check, ReportsEveryProblemWithItsPlaceAndFix) {
  const std::string text =
      reviewed({{"configs/a-master.yaml",
                 entryOf("a", "{tp: 1, conc_list: [1]}") +
                     entryOf("b", "{tp: two, conc-list: [1], hicache-ratio: 0.5}")}});
  EXPECT_THAT(text, AllOf(HasSubstr("a-master.yaml:3:78: error"),
                          HasSubstr("did you mean `conc-list`?"), HasSubstr("a-master.yaml:6:"),
                          HasSubstr("tp"), HasSubstr("--extra-field hicache-ratio")));
}

TEST(Check, WarnsOfWhatHasNoEffectRepeatsOrCatchesTooMuch) {
  const std::string master =
      testData("reference-recipes.yaml") +
      entryOf("twice", "{tp: 1, conc-list: [1]}, {tp: 1, conc-start: 1, conc-end: 2}") +
      "video: {image: i, model: m, model-prefix: v, precision: fp8, framework: f, runner: "
      "'cluster:h200-dgxc', multinode: false,\n"
      "  scenarios: {video-generation: [{spec: s.yaml, set: a, search-space: [{gpus: 1, "
      "srt-recipe: r.yaml, conc-list: [1]}]}]}}\n";
  const std::string text =
      reviewed({{"configs/a-master.yaml", master}, {"configs/runners.yaml", kLaterRunners}});
  EXPECT_THAT(text, AllOf(HasSubstr("dram-utilization"), HasSubstr("repeated point"),
                          HasSubstr("is not in the repository"), HasSubstr("dsv41flash"),
                          testing::Not(HasSubstr("video")), testing::Not(HasSubstr("error"))));
}

TEST(Check, RefusesTooManyPoints) {
  std::string concs = "1";
  for (int conc = 2; conc <= 1000; ++conc) concs += "," + std::to_string(conc);
  const auto catalog =
      catalogOf({{"configs/a-master.yaml", entryOf("a", "&r {tp: 1, conc-list: [" + concs + "]}, " +
                                                            join(Strings(101, "*r"), ", "))}});
  EXPECT_THAT(errorOf([&] { planOf(*catalog, "a", Rules::September2026); }), HasSubstr("100000"));
}

TEST(Labels, SetScopeAndPriorityInBothLayouts) {
  EXPECT_TRUE(labelScope({"bug", "sweep-enabled"}).trim);
  EXPECT_TRUE(labelScope({"full-sweep-fail-fast"}).failFast);
  EXPECT_THAT(errorOf([] {
                labelScope({"sweep-enabled", "full-sweep-enabled"});
              }),
              HasSubstr("conflict"));
  const Json row{{"framework", "dynamo-sglang"},
                 {"precision", "fp4"},
                 {"prefill", Json::object()},
                 {"node-count", 6}};
  const auto score = [&](const std::string& policy, const Strings& labels) {
    Problems problems;
    const double found =
        PriorityPolicy(
            *catalogOf({{"configs/a-master.yaml", entryOf("a", "{tp: 1, conc-list: [1]}")},
                        {"configs/ci-priority.yaml", policy}}),
            problems)
            .score(Row(row), labels);
    EXPECT_EQ(allText(problems), "");
    return found;
  };
  const std::string august =
      "version: 1\nbase-score: 1.0\nadjustments: {multi-node: 1.25, precision: {fp4: 0.75}, "
      "framework-prefix: {dynamo: "
      "0.5, sglang: 9}}\nlabels: {patchwork: {names: [hack], score: 0}}\n";
  EXPECT_EQ(score(august, {}), 3.5);
  EXPECT_EQ(score(august, {"hack"}), 0);
  EXPECT_EQ(score("version: 1\nbase-score: 1.0\npatchwork-score: 0.0\nadjustments: "
                  "{additional-node: -0.001, "
                  "multi-node: 0.25, checklist-complete: 0.25}\n",
                  {}),
            1.245);
}

}  // namespace
}  // namespace sweepd
