#include "cluster/agent/decide/service_startup.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/records.hpp"

namespace sweepd::agent {
namespace {

const ReadySpec kProbed{.wanted = true, .stall = 10min, .limit = 1h};
const Ports kPorts{{kMainPort, 18000}};

/// What one server reports at each minute of its start-up.
using ServerScript = std::function<WorkReport(int64_t minute)>;

struct StartupEnd {
  int64_t minute = 0;
  Actions actions;
};

StartupEnd runStartup(const ServerScript& script) {
  ServiceStartup startup({{.name = "server", .service = "server", .ready = kProbed}}, SteadyTime());
  EXPECT_THAT(startup.step({.services = {nullptr}}).starts,
              ElementsAre(ServiceStart{.service = 0}));
  for (int64_t minute = 1;; ++minute) {
    const WorkerState server{.name = "server", .report = script(minute)};
    Actions actions = startup.step({.now = SteadyTime(minute * 1min), .services = {&server}});
    if (actions.done || actions.fault) return {minute, std::move(actions)};
  }
}

TEST(ServiceStartup, IsDoneOnceTheProbeSucceeds) {
  const auto end = runStartup([](int64_t minute) {
    return WorkReport{
        .ports = kPorts, .activity = {.steps = minute}, .server = {.ready = minute == 45}};
  });
  EXPECT_EQ(end.minute, 45);
  EXPECT_TRUE(end.actions.done && end.actions.readiness.value().proven);
  EXPECT_EQ(end.actions.port, 18000);
}

TEST(ServiceStartup, NamesWhyAServerNeverGetsReady) {
  struct Case {
    const char* name;
    ServerScript script;
    int64_t minute;
    Cause cause;
    Blame blame;
    bool isAdvancing = false;
  };
  const LogReport outOfMemory{.showsFatalError = true,
                              .namesCause = true,
                              .finding = Failure{Cause::GpuOutOfMemory, Blame::Recipe}};
  const std::vector<Case> cases{
      {"it is silent", [](int64_t) { return WorkReport{}; }, 11, Cause::ReadyTimeout,
       Blame::Recipe},
      {"it works past the limit",
       [](int64_t minute) { return WorkReport{.activity = {.steps = minute}}; }, 61,
       Cause::ReadyTimeout, Blame::Recipe, true},
      {"it exits", [](int64_t) { return WorkReport{.ended = true, .exitCode = 1}; }, 1,
       Cause::EngineCrash, Blame::Recipe},
      {"it is killed from outside",
       [](int64_t) { return WorkReport{.ended = true, .exitCode = 137}; }, 1, Cause::EngineCrash,
       Blame::Transient},
      {"its command is missing", [](int64_t) { return WorkReport{.ended = true, .exitCode = 127}; },
       1, Cause::BadConfig, Blame::Recipe},
      {"it logs a fatal line and lives on", [&](int64_t) { return WorkReport{.log = outOfMemory}; },
       2, Cause::GpuOutOfMemory, Blame::Recipe},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const StartupEnd end = runStartup(each.script);
    const Failure failure = end.actions.fault.value().failure.value();
    EXPECT_EQ(end.minute, each.minute);
    EXPECT_EQ(failure.cause, each.cause);
    EXPECT_EQ(failure.blame, each.blame);
    EXPECT_EQ(failure.advancing, each.isAdvancing);
  }
}

TEST(ServiceStartup, StartsAServiceAfterItsPredecessorAndAgainWhenThatMoves) {
  ServiceStartup startup({{.service = "engine", .ready = kProbed},
                          {.service = "router", .after = {"engine"}, .ready = kProbed}},
                         SteadyTime());
  WorkerState engine{.report = {.ports = kPorts}};
  const WorkerState router;
  EXPECT_THAT(startup.step({.services = {nullptr, nullptr}}).starts,
              ElementsAre(ServiceStart{.service = 0}));
  EXPECT_THAT(startup.step({.services = {&engine, nullptr}}).starts, IsEmpty());
  engine.report.server.ready = true;
  EXPECT_THAT(startup.step({.services = {&engine, nullptr}}).starts,
              ElementsAre(ServiceStart{.service = 1}));
  EXPECT_THAT(startup.step({.services = {&engine, &router}}).starts, IsEmpty());
  engine.report.ports[kMainPort] = 18001;
  EXPECT_THAT(startup.step({.services = {&engine, &router}}).starts,
              ElementsAre(ServiceStart{.service = 1, .isRestart = true}));
}

TEST(ServiceStartup, BlamesTheWorkerThatNamesItsOwnCause) {
  ServiceStartup startup({{.service = "a", .ready = kProbed}, {.service = "b", .ready = kProbed}},
                         SteadyTime());
  const WorkerState victim{
      .report = {.log = {.namesCause = true, .finding = Failure{Cause::CollectiveError}},
                 .ended = true}};
  const WorkerState culprit{
      .report = {.log = {.namesCause = true, .finding = Failure{Cause::GpuFault}}, .ended = true}};
  EXPECT_FALSE(startup.step({.services = {&victim, nullptr}}).fault);
  EXPECT_EQ(
      startup.step({.now = SteadyTime(1s), .services = {&victim, &culprit}}).fault.value().service,
      1);
}

}  // namespace

}  // namespace sweepd::agent
