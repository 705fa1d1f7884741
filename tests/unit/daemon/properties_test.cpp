// Seeded properties of expansion, identity and layout.
#include <random>

#include "daemon/config/reading.hpp"
#include "daemon/intake/admission.hpp"
#include "recipes/launch/layout.hpp"
#include "recipes/matrix/matrix.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd {
namespace {

class Property : public testing::TestWithParam<int> {
 protected:
  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % (most - least + 1));
  }
  std::string pick(int64_t least, int64_t most) { return std::to_string(between(least, most)); }

 private:
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

TEST_P(Property, ARangeGrowsByItsStepAndEndsOnItsEnd) {
  const int64_t start = between(1, 64);
  const int64_t end = between(start, 5000);
  const int64_t step = between(2, 5);
  const auto catalog = catalogOf(
      {{"configs/a-master.yaml", entryOf("a", "{tp: 1, conc-start: " + std::to_string(start) +
                                                  ", conc-end: " + std::to_string(end) + "}")}});
  const Matrix rows = expand(*catalog, {.stepSize = step}, Rules::August2026);
  EXPECT_EQ(rows.front().row.highestConcurrency(), start);
  EXPECT_EQ(rows.back().row.highestConcurrency(), end);
  for (size_t i = 1; i < rows.size(); ++i) {
    EXPECT_EQ(rows[i].row.highestConcurrency(),
              std::min(end, step * rows[i - 1].row.highestConcurrency()));
    EXPECT_EQ(rows[i].row.topologyKey(), rows[0].row.topologyKey());
  }
  const int64_t cap = between(1, end);
  for (const auto& entry : expand(*catalog, {.maxConc = cap}, Rules::August2026)) {
    EXPECT_LE(entry.row.highestConcurrency(), cap);
  }
}

TEST_P(Property, IdentityFollowsWhatCanChangeAMeasurementAndNothingElse) {
  const std::string tp = pick(1, 4);
  const std::string conc = pick(1, 500);
  const std::map<std::string, std::string> files{
      {"configs/a-master.yaml", entryOf("a", "{tp: " + tp + ", conc-list: [" + conc + "]}")},
      {"lib.sh", "seed " + pick(0, 999)},
      {"README.md", "seed"},
      {"perf-changelog.yaml", "# seed"},
      {"sweepd/launches.yaml",
       "- {inputs: ['*.sh'], env: {A: one}, run: bench, services: [{name: s, command: serve, "
       "ports: [x], ready: "
       "{stall: 5m}}]}"}};
  Problems problems;
  const Config config = parseConfig("repository: .", "sweepd.yaml", problems);
  const auto digestAfter = [&](const std::string& from, const std::string& to) {
    auto changed = files;
    for (auto& [path, text] : changed) text = replaceAll(text, from, to);
    const auto catalog = catalogOf(changed);
    return admit(config, *catalog, planEntries(*catalog, {}, {{.keys = {"a"}}}, {}), {})
        .points.at(0)
        .spec.digest;
  };
  const std::string digest = digestAfter("nothing", "nothing");
  using Edits = std::vector<std::pair<std::string, std::string>>;
  for (const auto& [from, to] : Edits{{"5m", pick(6, 90) + "m"},
                                      {"[x]", "[x, y]"},
                                      {"# seed", "# more"},
                                      {"{tp: " + tp + ",", "{ep: 1, tp: " + tp + ","},
                                      {"[" + conc + "]", "[" + conc + ", 501]"},
                                      {"\n", "\r\n"}}) {
    EXPECT_EQ(digestAfter(from, to), digest) << to;
  }
  for (const auto& [from, to] : Edits{{"seed ", "other "},
                                      {"A: one", "A: two"},
                                      {"bench", "bench --more"},
                                      {"serve,", "serve -x,"},
                                      {"engine:1", "engine:2"},
                                      {"tp: " + tp, "tp: 8"},
                                      {"run:", "share-server: true, run:"}}) {
    EXPECT_NE(digestAfter(from, to), digest) << to;
  }
}

TEST_P(Property, NoGpuIsGivenToTwoWorkers) {
  const auto shape = [&] {
    return Json{{"num-worker", between(1, 5)}, {"tp", 1 << between(0, 4)}};
  };
  const Row row(Json{{"prefill", shape()}, {"decode", shape()}});
  const int64_t perNode = 4 * between(1, 2);
  const Layout layout = layOut(row,
                               {.services = {{.name = "p", .role = WorkerRole::Prefill},
                                             {.name = "d", .role = WorkerRole::Decode}}},
                               perNode, std::nullopt);
  std::set<int64_t> taken;
  for (const auto& placement : layout.placements) {
    EXPECT_LT(placement.node, layout.nodes);
    for (const int64_t gpu : placement.gpus) {
      EXPECT_TRUE(gpu < perNode && taken.insert(placement.node * perNode + gpu).second);
    }
  }
  EXPECT_EQ(std::ssize(taken), row.gpus());
}

INSTANTIATE_TEST_SUITE_P(Seeds, Property, testing::Range(0, 40));

}  // namespace
}  // namespace sweepd
