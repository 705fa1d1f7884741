#include "cluster/agent/decide/measurement.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/records.hpp"

namespace sweepd::agent {
namespace {

struct Moment {
  WorkReport server;
  WorkReport client;
};

/// What a server and its client report at each minute of a measurement.
using MeasurementScript = std::function<Moment(int64_t minute)>;

/// The attempt's failure, if the measurement has one. The server confirms whatever it is asked to.
std::optional<Failure> runMeasurement(const MeasurementScript& script) {
  Measurement measurement({.ready = {.stall = 10min}, .front = 0}, SteadyTime());
  for (int64_t minute = 0; minute < 600; ++minute) {
    const Moment moment = script(minute);
    WorkerState server{.name = "server", .report = moment.server};
    server.report.confirmation = 1;
    const WorkerState client{.name = "client", .report = moment.client};
    const Actions actions = measurement.step(
        {.now = SteadyTime(minute * 1min), .services = {&server}, .command = &client});
    if (actions.fault) return actions.fault->failure.value();
    if (actions.done) return std::nullopt;
  }
  throw std::logic_error("the measurement never ends");
}

WorkReport serving(int64_t tokens) {
  return {.activity = {.steps = tokens},
          .server = {.ready = true, .owesAnswers = true, .countsTokens = true}};
}

WorkReport exitedIf(bool hasExited, int code) { return {.ended = hasExited, .exitCode = code}; }

TEST(Measurement, RunsAsLongAsTheServerWorks) {
  EXPECT_EQ(runMeasurement([](int64_t minute) {
              return Moment{serving(minute), exitedIf(minute >= 500, 0)};
            }),
            std::nullopt);
}

TEST(Measurement, SurvivesAFatalLineOfAServerThatGoesOnServing) {
  const auto script = [](int64_t minute) {
    Moment moment{serving(minute), exitedIf(minute >= 30, 0)};
    moment.server.log.showsFatalError = true;
    return moment;
  };
  EXPECT_EQ(runMeasurement(script), std::nullopt);
}

TEST(Measurement, NamesWhatStoppedIt) {
  struct Case {
    MeasurementScript script;
    Cause cause;
    const char* message;
  };
  const std::vector<Case> cases{
      {[](int64_t minute) {
         return Moment{serving(5), {.activity = {.steps = minute}}};
       },
       Cause::EngineCrash, "the server hangs"},
      {[](int64_t) { return Moment{}; }, Cause::RequestsFailed, "the client hangs"},
      {[](int64_t minute) {
         return Moment{exitedIf(minute >= 3, 1), {}};
       },
       Cause::EngineCrash, "server exited with code 1 after it was ready"},
      {[](int64_t minute) {
         return Moment{exitedIf(minute >= 3, 1), exitedIf(minute >= 3, 0)};
       },
       Cause::EngineCrash, "server exited"},
      {[](int64_t minute) {
         return Moment{serving(minute), exitedIf(minute >= 3, 2)};
       },
       Cause::Unknown, "client exited with code 2"},
      {[](int64_t minute) {
         return Moment{serving(minute), exitedIf(true, 127)};
       },
       Cause::BadConfig, "client exited with code 127"},
  };
  for (const auto& each : cases) {
    const Failure failure = runMeasurement(each.script).value_or(Failure());
    EXPECT_EQ(failure.cause, each.cause) << each.message;
    EXPECT_THAT(failure.message, HasSubstr(each.message));
  }
}

TEST(Measurement, ALaunchersTimeInTheQueueIsNoStall) {
  Measurement measurement({.kind = WorkerKind::Launcher, .ready = {.stall = 10min}}, SteadyTime());
  const WorkerState launcher;
  const auto failsAt = [&](Duration time, bool jobsWait) {
    return measurement
        .step({.now = SteadyTime(time), .command = &launcher, .launcherJobsWait = jobsWait})
        .fault.has_value();
  };
  EXPECT_FALSE(failsAt(0h, true));
  EXPECT_FALSE(failsAt(5h, true));
  EXPECT_FALSE(failsAt(5h + 9min, false));
  EXPECT_TRUE(failsAt(5h + 11min, false));
}

}  // namespace

}  // namespace sweepd::agent
