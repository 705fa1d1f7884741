#include "cluster/diagnose/watchdog.hpp"
#include "store/queries/sweeps.hpp"
#include "tests/simulation/incident.hpp"
#include "tests/simulation/rig.hpp"
#include "tests/support/memory_tree.hpp"

namespace sweepd::simulation {
namespace {

constexpr Duration kTick = 5s;
/// Of the checkpoint in the incident with slow weights.
constexpr int64_t kShards = 46;

std::optional<Duration> startupAlarmAfter(const Conduct& conduct, const ReadySpec& ready) {
  Watchdog watchdog(SteadyTime(), ready.stall, ready.limit);
  for (Duration age{}; age < conduct.untilReady; age += kTick) {
    Activity activity{.steps = age / 1min};
    if (conduct.loadsSlowly) {
      activity.loaded = age * kShards / conduct.untilReady;
      activity.toLoad = kShards;
    }
    if (watchdog.observe(SteadyTime(age), activity)) return age;
  }
  return std::nullopt;
}

Duration silenceUntilAlarm(const ReadySpec& ready) {
  Watchdog watchdog(SteadyTime(), ready.stall, std::nullopt);
  Duration silence{};
  while (!watchdog.observe(SteadyTime(silence), {})) silence += kTick;
  return silence;
}

/// The agent's real watchdog decides when a start-up or a client is stopped.
Course underWatchdog(const Conduct& conduct, const ReadySpec& ready) {
  Course course{.untilReady = conduct.untilReady,
                .perStep = kMeasureTime,
                .untilFailure = conduct.untilDeath,
                .failure = conduct.death};
  if (conduct.untilDeath) return course;
  if (const auto alarm = startupAlarmAfter(conduct, ready)) {
    course.untilFailure = alarm;
    course.failure = {.cause = Cause::SharedStorage, .isOfWeights = true};
  } else if (conduct.clientHangs) {
    course.untilFailure = conduct.untilReady + silenceUntilAlarm(ready);
    course.failure = {Cause::RequestsFailed, Blame::Transient};
  }
  return course;
}

/// A check finds the storage and the node as the incident has them.
Course courseOfCheck(const Incident& incident, const Spec& spec, const std::string& node) {
  const Conduct conduct = incident.conductOf({.node = node});
  if (!spec.env.contains("PATIENCE")) {
    return {.untilReady = kTick, .untilFailure = conduct.untilDeath, .failure = conduct.death};
  }
  if (!conduct.loadsSlowly) return {};
  return {.untilReady = Days(1),
          .untilFailure = std::chrono::seconds(std::stoll(spec.env.at("PATIENCE")))};
}

SweepId push(Rig& rig, const std::string& narrowImage) {
  rig.writeRecipes(entryOf("wide", "{tp: 8, conc-start: 1, conc-end: 128}") +
                   entryOf("narrow", "{tp: 4, conc-start: 1, conc-end: 128}", narrowImage));
  return rig.daemon().sweeps.submit({{"keys", {"*"}}, {"pr", 1}}, {}).sweep.id;
}

}  // namespace

Cost costUnderSweepd(const Incident& incident) {
  Rig rig;
  FakeCluster& cluster = rig.configureOnePool(kPoolNodes);
  rig.world.courseOf = [&](const Spec& spec, const std::string& node) {
    if (!isBenchmark(spec)) return courseOfCheck(incident, spec, node);
    const Trial trial{.tp = std::stoll(spec.env.at("TP")),
                      .conc = spec.steps.front().conc.value_or(0),
                      .number = std::stoll(spec.env.at("GITHUB_RUN_ATTEMPT")),
                      .node = node};
    return underWatchdog(incident.conductOf(trial), spec.processes.front().ready);
  };

  Duration outdated{};
  cluster.slurm.noteRunning = [&](const Spec& spec, Duration interval) {
    const bool willBeChanged = incident.untilPush && isBenchmark(spec) && spec.env.at("TP") == "4";
    if (willBeChanged && spec.env.at("IMAGE") == "engine:1") outdated += interval;
  };

  SweepId sweep = push(rig, "engine:1");
  Duration length{};
  for (; !rig.isQuiet() || length <= incident.untilPush; length += kTick) {
    if (length == incident.untilPush) sweep = push(rig, "engine:2");
    rig.turnClusterLoops();
    rig.advance(kTick);
  }
  const int64_t results =
      rig.read([&](Database& db) { return store::countPoints(db, sweep).withResult(); });
  return {cluster.slurm.nodeTime, length, results, outdated};
}

}  // namespace sweepd::simulation
