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

TEST(Diagnosis, GetsLogsFromPublicReportsRight) {
  EXPECT_THAT(misjudged("field-logs.jsonl", 14), IsEmpty());
}

std::optional<Failure> verdictOnLog(std::string log) {
  return explainLog([&] { return std::exchange(log, ""); }, Patterns());
}

std::string requestLines(int count, const std::string& status) {
  std::string lines;
  for (int i = 0; i < count; ++i) {
    lines += "INFO: \"POST /v1/completions HTTP/1.1\" " + status + "\n";
  }
  return lines;
}

TEST(Diagnosis, JudgesALogByHowTheRunWent) {
  const std::string up = "Application startup complete.\n";
  const std::string tooLong =
      "Traceback (most recent call last):\nValueError: This model's maximum context length is 9 "
      "tokens. You requested 0 output tokens\n";
  EXPECT_FALSE(verdictOnLog(up + requestLines(90, "200") + tooLong + requestLines(2, "400")));
  EXPECT_TRUE(verdictOnLog(up + tooLong + requestLines(9, "400") + requestLines(60, "200")));

  const std::string lostTransfer = "Decode transfer failed for request 7\n";
  EXPECT_FALSE(verdictOnLog(up + lostTransfer + requestLines(90, "200")));
  EXPECT_TRUE(verdictOnLog(up + lostTransfer + requestLines(90, "200") + lostTransfer));

  const std::string missedScript =
      "python3: can't open file 'plot.py': [Errno 2] No such file or directory\n";
  EXPECT_FALSE(verdictOnLog("Performance Summary:\n" + missedScript));
  EXPECT_TRUE(verdictOnLog(missedScript));

  const std::string dead = "EngineDeadError: EngineCore encountered an issue\n";
  const std::string stop = "INFO:     Shutting down\n";
  EXPECT_FALSE(verdictOnLog(up + requestLines(1, "200") + stop + dead));
  EXPECT_TRUE(verdictOnLog(up + requestLines(1, "200") + dead + stop));
}

TEST(Diagnosis, QuotesTheExceptionAndNotItsWrapper) {
  const std::string exception = "PermissionError: [Errno 13] Permission denied: '/cache'";
  const std::string traceback = "Traceback (most recent call last):\n" + exception + "\n";
  EXPECT_EQ(verdictOnLog(traceback + "srun: error: n1: task 0: Exited with exit code 1\n")
                .value_or(Failure{})
                .line,
            exception);
  const Failure crash =
      verdictOnLog("EngineCore failed to start.\n" + traceback).value_or(Failure{});
  EXPECT_EQ(crash.cause, Cause::EngineCrash);
  EXPECT_EQ(crash.line, exception);
}

TEST(Diagnosis, ReadsTheLastErrorThatPyTorchQuotesOfNccl) {
  const std::string wrapper =
      "DistBackendError: NCCL error in: NCCLUtils.cpp:77, unhandled cuda error\nLast error:\n";
  for (const std::string last :
       {"Cuda failure 2 'out of memory'", "Cuda failure 500 'named symbol not found'",
        "Message truncated : received 8 bytes instead of 4",
        "Bootstrap : no socket interface found"}) {
    const Failure failure = verdictOnLog(wrapper + last + "\n").value_or(Failure{});
    EXPECT_EQ(failure.blame, Blame::Recipe) << last;
    EXPECT_EQ(failure.line, last);
  }
}

TEST(Diagnosis, TakesAHungKernelForNoProofAgainstItsNode) {
  const auto failure = verdictOnLog("amdgpu: ring comp_1.0.0 timeout, signaled seq=1\n");
  EXPECT_EQ(failure.value_or(Failure{}).cause, Cause::GpuFault);
  EXPECT_EQ(failure.value_or(Failure{}).proof, NodeProof::None);
}

TEST(Diagnosis, WeighsLostTransfersByTheirShareOfTheRequests) {
  const std::string up = "Application startup complete.\n";
  const std::string lost = "Decode transfer failed for request 7\n";
  EXPECT_FALSE(verdictOnLog(up + requestLines(500, "200") + lost + requestLines(1, "500") +
                            requestLines(20, "200")));
  const auto many = verdictOnLog(up + lost + requestLines(200, "500") + requestLines(260, "200"));
  EXPECT_EQ(many.value_or(Failure{}).cause, Cause::KvTransfer);
}

TEST(Diagnosis, KnowsWhetherTheWeightsDidNotFit) {
  const std::string oom = "torch.OutOfMemoryError: CUDA out of memory\n";
  EXPECT_TRUE(verdictOnLog("Starting to load model\n" + oom).value_or(Failure{}).isOfWeights);
  EXPECT_FALSE(
      verdictOnLog("Loading weights: 100%|##| 9/9\n" + oom).value_or(Failure{}).isOfWeights);
  EXPECT_FALSE(verdictOnLog("Starting to load model\nModel loading took 9 GiB\n" + oom)
                   .value_or(Failure{})
                   .isOfWeights);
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
