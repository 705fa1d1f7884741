#include "api/metrics/current_values.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "store/queries/chat.hpp"
#include "store/queries/fleet.hpp"
#include "store/queries/queue.hpp"
#include "store/queries/sweeps.hpp"
#include "store/queries/usage.hpp"

namespace sweepd {
namespace {

using prometheus::Labels;

class Series {
 public:
  void gauge(const std::string& name, const std::string& help, const Labels& labels, auto value) {
    auto& family = prometheus::BuildGauge().Name(name).Help(help).Register(registry_);
    family.Add(labels).Set(static_cast<double>(value));
  }

  void counter(const std::string& name, const std::string& help, const Labels& labels,
               double value) {
    auto& family = prometheus::BuildCounter().Name(name).Help(help).Register(registry_);
    family.Add(labels).Increment(value);
  }

  [[nodiscard]] std::vector<prometheus::MetricFamily> collect() const {
    return registry_.Collect();
  }

 private:
  prometheus::Registry registry_;
};

double ageOf(std::optional<Time> then, Time now) {
  return inSeconds(elapsed(then.value_or(now), now));
}

Labels labelsOfPool(const PoolStatus& pool, Labels more = {}) {
  more.insert({{"cluster", pool.cluster}, {"pool", pool.name}, {"sku", pool.sku}});
  return more;
}

void addQueueGauges(Series& series, const PoolStatus& pool, Time now) {
  const Labels labels = labelsOfPool(pool);
  series.gauge("sweepd_queue_depth", "Queued points that the pool may run.", labels, pool.queued);
  series.gauge("sweepd_queue_oldest_age_seconds", "How long the oldest queued point has waited.",
               labels, ageOf(pool.oldestQueuedAt, now));
}

/// The pools that points wait for, and that the configuration no longer has.
std::map<std::string, PoolStatus> removedPools(Database& db, const std::vector<PoolStatus>& pools) {
  std::map<std::string, PoolStatus> removed;
  for (const auto& [line, length] : store::queueLines(db)) {
    const auto servesLine = [&eligible = line.pools](const PoolStatus& pool) {
      return eligible.has(pool.name);
    };
    if (line.pools.names().empty() || std::ranges::any_of(pools, servesLine)) continue;
    const std::string& name = line.pools.names().front();
    PoolStatus& pool = removed[name];
    pool.name = name;
    pool.sku = store::skuOf(db, line);
    pool.queued += length;
    const auto oldest = store::oldestQueuedAt(db, line);
    if (!pool.oldestQueuedAt || oldest < pool.oldestQueuedAt) pool.oldestQueuedAt = oldest;
  }
  return removed;
}

void addPoolGauges(Series& series, const PoolStatus& pool, Time now, Time startedAt) {
  const Labels labels = labelsOfPool(pool);
  addQueueGauges(series, pool, now);
  series.gauge("sweepd_pool_refusing", "1 while Slurm or the work-dir takes no job of the pool.",
               labels, pool.error.has_value());
  if (pool.error) {
    constexpr size_t kLongestLabel = 200;
    series.gauge(
        "sweepd_pool_refusal_info", "Why a pool takes no job.",
        labelsOfPool(pool, {{"reason", std::string(truncateUtf8(*pool.error, kLongestLabel))}}), 1);
  }
  series.gauge("sweepd_gpus_capacity", "GPUs of the pool.", labels, pool.gpus);
  series.gauge("sweepd_gpus_used", "GPUs held by running jobs.", labels, pool.gpusUsed);
  series.gauge("sweepd_gpus_pending", "GPUs asked for by jobs that wait in Slurm.", labels,
               pool.gpusPending);
  series.gauge("sweepd_gpus_on_hold", "GPUs that failed jobs keep for debugging.", labels,
               pool.gpusOnHold);
  series.gauge("sweepd_quarantined_nodes", "Nodes in quarantine or on probation.", labels,
               pool.quarantines.size());
  series.gauge("sweepd_pool_paused", "1 while the pool is paused or draining.", labels,
               pool.state != PoolState::Active);
  series.gauge("sweepd_last_good_poll_age_seconds",
               "Time since the cluster's jobs were last listed.", {{"cluster", pool.cluster}},
               ageOf(pool.lastGoodPollAt.value_or(startedAt), now));
}

void addSchedulersView(Series& series, const PoolStatus& pool) {
  if (pool.expectedStartAt) {
    series.gauge("sweepd_pool_expected_start_time_seconds",
                 "When Slurm expects to start the pool's next pending job.", labelsOfPool(pool),
                 pool.expectedStartAt->time_since_epoch() / 1s);
  }
  if (!pool.condition) return;
  for (const NodeState state : allValues<NodeState>()) {
    series.gauge("sweepd_pool_nodes", "The pool's nodes by their state in Slurm.",
                 labelsOfPool(pool, {{"state", nameOf(state)}}), pool.condition->count(state));
  }
  if (pool.condition->maintenance.empty()) return;
  series.gauge("sweepd_pool_maintenance_start_time_seconds",
               "When the next maintenance of the pool's nodes begins.", labelsOfPool(pool),
               pool.condition->maintenance.front().startsAt.time_since_epoch() / 1s);
}

void addTeam(Series& series, Database& db, const TeamStatus& team) {
  const Labels labels{{"team", team.name}};
  series.gauge("sweepd_team_gpus", "GPUs of the team's running and pending jobs.", labels,
               team.gpusHeld);
  if (team.maxGpus)
    series.gauge("sweepd_team_max_gpus", "The team's `max-gpus`.", labels, *team.maxGpus);
  for (const GpuUse use : allValues<GpuUse>()) {
    series.counter(
        "sweepd_team_gpu_seconds_total", "The team's GPU time, split as that of pools is.",
        {{"team", team.name}, {"use", nameOf(use)}}, store::gpuSecondsOfTeam(db, team.name, use));
  }
}

void addPoolTotals(Series& series, Database& db, const PoolStatus& pool) {
  for (const GpuUse use : allValues<GpuUse>()) {
    series.counter("sweepd_gpu_seconds_total",
                   "GPU time that gave a valid result, gave none, or was saved by reuse.",
                   labelsOfPool(pool, {{"use", nameOf(use)}}),
                   store::gpuSecondsOf(db, pool.name, use));
  }
  auto totals = store::attemptTotalsOf(db, pool.name);
  // A series that starts at zero lets `increase` see its first step.
  totals.push_back({.outcome = nameOf(AttemptState::Succeeded), .cause = "none"});
  totals.push_back({.outcome = nameOf(AttemptState::Cancelled), .cause = "none"});
  for (const auto& cause : allNames<Cause>())
    totals.push_back({.outcome = nameOf(AttemptState::Failed), .cause = cause});
  for (const auto& total : totals) {
    series.counter("sweepd_attempts_total", "Ended attempts.",
                   labelsOfPool(pool, {{"outcome", total.outcome}, {"cause", total.cause}}),
                   total.count);
  }
}

void addService(Series& series, Database& db, const ScrapeInputs& inputs) {
  for (const ReuseOutcome outcome : allValues<ReuseOutcome>()) {
    series.counter("sweepd_reuse_requests_total", "Requests to reuse a sweep.",
                   {{"outcome", nameOf(outcome)}}, store::reuseRequests(db, outcome));
  }
  for (const TuningPurpose purpose : allValues<TuningPurpose>()) {
    series.counter("sweepd_tuning_runs_total", "Valid runs that repeat, vary, search or confirm.",
                   {{"purpose", nameOf(purpose)}}, store::tuningRuns(db, purpose));
  }
  for (const SweepState state : {SweepState::Queued, SweepState::Running}) {
    series.gauge("sweepd_sweeps", "Unfinished sweeps.", {{"state", nameOf(state)}},
                 store::countSweeps(db, state));
  }
  series.gauge("sweepd_outbox_backlog", "Messages not yet sent to GitHub, Slack or a webhook.", {},
               store::outboxBacklog(db));
  series.gauge("sweepd_outbox_oldest_age_seconds", "How long the oldest of them has waited.", {},
               ageOf(store::oldestOutgoingAt(db), inputs.now));
  for (const std::string target : {"github", "slack", "webhook"}) {
    series.counter("sweepd_outbox_dropped_total", "Messages that were given up.",
                   {{"target", target}}, store::countDropped(db, target));
  }
  series.counter("sweepd_unpublished_merges_total",
                 "Merged pull requests whose changelog entries got no published results.", {},
                 store::countUnpublishedMerges(db));
  series.gauge("sweepd_store_writable", "0 while the database cannot be written.", {},
               inputs.storeIsWritable);
}

int64_t residentBytes() {
  int64_t totalPages = 0;
  int64_t residentPages = 0;
  std::ifstream("/proc/self/statm") >> totalPages >> residentPages;
  return residentPages * sysconf(_SC_PAGESIZE);
}

int64_t openDescriptors() {
  std::error_code ignored;
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd", ignored), {});
}

Seconds ownCpuTime() {
  const auto lengthOf = [](const timeval& time) {
    return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
  };
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return lengthOf(usage.ru_utime) + lengthOf(usage.ru_stime);
}

void addProcess(Series& series, Time startedAt) {
  series.gauge("sweepd_build_info", "The running release.", {{"version", SWEEPD_VERSION}}, 1);
  series.gauge("sweepd_process_start_time_seconds", "When the daemon started.", {},
               startedAt.time_since_epoch() / 1s);
  series.gauge("sweepd_process_resident_memory_bytes", "Resident memory of the daemon.", {},
               residentBytes());
  series.gauge("sweepd_process_open_fds", "Open file descriptors.", {}, openDescriptors());
  series.counter("sweepd_process_cpu_seconds_total", "CPU time of the daemon.", {},
                 ownCpuTime().count());
}

}  // namespace

std::vector<prometheus::MetricFamily> readCurrentValues(Database& db, const ScrapeInputs& inputs,
                                                        Time startedAt) {
  Series series;
  for (const auto& pool : inputs.pools) {
    addPoolGauges(series, pool, inputs.now, startedAt);
    addSchedulersView(series, pool);
    addPoolTotals(series, db, pool);
  }
  for (const auto& team : inputs.teams) addTeam(series, db, team);
  for (const auto& [name, pool] : removedPools(db, inputs.pools)) {
    addQueueGauges(series, pool, inputs.now);
  }
  addService(series, db, inputs);
  addProcess(series, startedAt);
  return series.collect();
}

}  // namespace sweepd
