#include "cluster/diagnose/diagnosis.hpp"

#include <iostream>

#include "cluster/diagnose/line_splitter.hpp"
#include "cluster/diagnose/watchdog.hpp"
#include "tests/support/expectations.hpp"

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
    const auto verdict = diagnosis.verdict();
    const bool isRight = verdict ? textOf(known, "cause") == nameOf(verdict->cause) &&
                                       textOf(known, "blame") == nameOf(verdict->blame)
                                 : textOf(known, "cause") == "none";
    if (!isRight) wrong.push_back(textOf(known, "id"));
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
    Watchdog watchdog(SteadyTime(), 900ms, 10'800ms);
    int64_t now = 0;
    while (!watchdog.observe(SteadyTime(Duration(now)), activity(now))) now += 10;
    return now;
  };
  EXPECT_EQ(firstAlarm([](int64_t now) { return Activity{.steps = now / 800}; }), 10'810);
  EXPECT_EQ(firstAlarm([](int64_t now) { return Activity{.steps = std::min<int64_t>(now, 5000)}; }),
            5910);
  EXPECT_THAT(firstAlarm([](int64_t now) { return Activity{.cpuTime = Duration(now)}; }),
              AllOf(testing::Gt(1800), testing::Lt(10'800)));
  EXPECT_LT(firstAlarm([](int64_t now) {
              return Activity{.steps = now, .loaded = now / 160, .toLoad = 100};
            }),
            1000);
}

}  // namespace
}  // namespace sweepd
