#include "cluster/diagnose/diagnosis.hpp"

#include <iostream>

#include "cluster/agent/node_checks.hpp"
#include "cluster/agent/output.hpp"
#include "cluster/diagnose/watchdog.hpp"
#include "cluster/site/slurm.hpp"
#include "tests/unit/support.hpp"

namespace sweepd {
namespace {

/// The ids of the logs whose cause or blame comes out wrong.
Strings misjudged(const std::string& file, size_t expected) {
  const Patterns patterns;
  const Strings cases = split(trim(testData(file)), '\n');
  EXPECT_EQ(cases.size(), expected);
  Strings wrong;
  for (const auto& line : cases) {
    const Json known = Json::parse(line);
    Diagnosis diagnosis(patterns);
    LineSplitter().feed(textOf(known, "log") + "\n",
                        [&](const std::string& logged) { diagnosis.feed(logged); });
    const Failure verdict = diagnosis.verdict();
    if (verdict.cause.empty()
            ? known["cause"] != "none"
            : known["cause"] != verdict.cause || known["blame"] != verdict.blame) {
      wrong.push_back(known["id"]);
    }
  }
  std::cout << file << ": " << expected - wrong.size() << " of " << expected << " right\n";
  return wrong;
}

TEST(Diagnosis, GetsEveryKnownLogRight) {
  EXPECT_THAT(misjudged("failure-logs.jsonl", 70), IsEmpty());
  EXPECT_THAT(misjudged("failure-logs-tuning.jsonl", 60), IsEmpty());
}

// No rule may be written from these logs.
TEST(Diagnosis, GetsNineInTenHeldOutLogsRight) {
  EXPECT_LE(misjudged("failure-logs-held-out.jsonl", 60).size(), 6);
}

TEST(Watchdog, ACounterThatMovesLivesUntilTheLimitAndOneThatStopsDies) {
  const auto firstAlarm = [](const std::function<Activity(int64_t)>& activity) {
    Watchdog watchdog(0, 900, 10'800);
    int64_t now = 0;
    while (watchdog.observe(now, activity(now)) == Watchdog::Alarm::None) now += 10;
    return now;
  };
  EXPECT_EQ(firstAlarm([](int64_t now) { return Activity{.steps = now / 800}; }), 10'810);
  EXPECT_EQ(firstAlarm([](int64_t now) { return Activity{.steps = std::min<int64_t>(now, 5000)}; }),
            5910);
  EXPECT_THAT(firstAlarm([](int64_t now) { return Activity{.cpuMs = now}; }),
              AllOf(testing::Gt(1800), testing::Lt(10'800)));
  EXPECT_LT(firstAlarm([](int64_t now) {
              return Activity{.steps = now, .loaded = now / 160, .toLoad = 100};
            }),
            1000);
}

TEST(NodeChecks, ReadRealNvidiaSmiOutput) {
  const Strings lines = split(testData("nvidia-smi-h200.txt"), '\n');
  EXPECT_EQ(describeBusyGpu(parseNvidiaSmi(lines.at(1)), {}), "");
  EXPECT_THAT(describeBusyGpu(parseNvidiaSmi(lines.at(3)), {"0"}), HasSubstr("21455 of 143771"));
  EXPECT_EQ(describeBusyGpu(parseNvidiaSmi(lines.at(3)), {"1"}), "");
  EXPECT_THAT(
      describeBusyGpu(parseAmdSmi("gpu,total_vram,used_vram\n0,196592,283\n1,196592,190000\n"), {}),
      HasSubstr("GPU 1"));
}

TEST(Redactor, HidesASecretWhereverAReadCutsIt) {
  const std::string text = "a hf_secretvalue b";
  for (size_t cut = 0; cut <= text.size(); ++cut) {
    Redactor redactor(Environment{{"HF_TOKEN", "hf_secretvalue"}});
    std::string seen = redactor.feed(text.substr(0, cut));
    seen += redactor.feed(text.substr(cut));
    EXPECT_THAT(seen + redactor.finish(), testing::MatchesRegex("a [^_]+ b"));
  }
}

TEST(Slurm, AFailedSbatchMayStillHaveMadeAJob) {
  const auto acceptance = [](const std::string& errors) {
    return slurm::parseReceipt({.code = 1, .errors = errors}).acceptance;
  };
  EXPECT_EQ(slurm::parseReceipt({.code = 0, .output = "welcome to the cluster\n42;lab\n"}).job,
            "42");
  EXPECT_EQ(acceptance("Socket timed out on send/recv operation"), Acceptance::Unknown);
  EXPECT_EQ(acceptance("QOSMaxSubmitJobPerUserLimit: Job violates accounting/QOS policy"),
            Acceptance::Later);
  EXPECT_EQ(acceptance("Invalid account or account/partition combination specified"),
            Acceptance::Rejected);
  EXPECT_THAT(slurm::expandHostList("a[08-10,12],b"), ElementsAre("a08", "a09", "a10", "a12", "b"));
  EXPECT_FALSE(Job{.state = "A_NEW_STATE"}.ended());
}

}  // namespace
}  // namespace sweepd
