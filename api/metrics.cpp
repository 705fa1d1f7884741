#include "api/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "api/clock.hpp"
#include "store/chat.hpp"
#include "store/fleet.hpp"

namespace sweepd {
namespace {

using prometheus::Labels;

const prometheus::Histogram::BucketBoundaries kShortBuckets{0.001, 0.005, 0.025, 0.1,
                                                            0.5,   2,     10,    60};
const prometheus::Histogram::BucketBoundaries kLongBuckets{1,    10,   60,   300,   900,
                                                           1800, 3600, 7200, 14400, 43200};

Labels poolLabels(const std::string& cluster, const std::string& pool, const std::string& sku,
                  Labels more = {}) {
  more.insert({{"cluster", cluster}, {"pool", pool}, {"sku", sku}});
  return more;
}

/// The series of one scrape.
class Snapshot {
 public:
  void gauge(const std::string& name, const std::string& help, const Labels& labels, auto value) {
    prometheus::BuildGauge()
        .Name("sweepd_" + name)
        .Help(help)
        .Register(registry_)
        .Add(labels)
        .Set(static_cast<double>(value));
  }
  void counter(const std::string& name, const std::string& help, const Labels& labels,
               double value) {
    prometheus::BuildCounter()
        .Name("sweepd_" + name + "_total")
        .Help(help)
        .Register(registry_)
        .Add(labels)
        .Increment(value);
  }
  [[nodiscard]] std::vector<prometheus::MetricFamily> collect() const {
    return registry_.Collect();
  }

 private:
  prometheus::Registry registry_;
};

double secondsSince(int64_t then, int64_t now) {
  return then == 0 ? 0 : static_cast<double>(std::max<int64_t>(0, now - then)) / 1000;
}

void addPool(Snapshot& snapshot, const PoolStatus& pool, std::vector<store::Total> totals,
             int64_t now, int64_t startedAt) {
  const auto labels = [&](Labels more = {}) {
    return poolLabels(pool.cluster, pool.name, pool.sku, std::move(more));
  };
  snapshot.gauge("queue_depth", "Queued points that the pool may run.", labels(), pool.queued);
  snapshot.gauge("queue_oldest_age_seconds", "How long the oldest queued point has waited.",
                 labels(), secondsSince(pool.oldestQueuedAt, now));
  snapshot.gauge("gpus_capacity", "GPUs of the pool.", labels(), pool.gpus);
  snapshot.gauge("gpus_used", "GPUs held by running jobs.", labels(), pool.gpusUsed);
  snapshot.gauge("gpus_pending", "GPUs asked for by jobs that wait in Slurm.", labels(),
                 pool.gpusPending);
  snapshot.gauge("quarantined_nodes", "Nodes in quarantine or on probation.", labels(),
                 pool.quarantined.size());
  snapshot.gauge("pool_paused", "1 while the pool is paused or draining.", labels(),
                 pool.state == "active" ? 0 : 1);
  snapshot.gauge("last_good_poll_age_seconds", "Time since the cluster's jobs were last listed.",
                 {{"cluster", pool.cluster}},
                 secondsSince(std::max(pool.lastGoodPollAt, startedAt), now));
  // A series that starts at zero lets `increase` see its first step.
  for (const auto* use : {"useful", "wasted", "saved"}) {
    totals.push_back({"gpu_seconds", pool.name, use});
  }
  totals.push_back({"attempts", pool.name, "succeeded", "none"});
  for (const auto& total : totals) {
    if (total.pool != pool.name) continue;
    if (total.name == "gpu_seconds") {
      snapshot.counter(total.name,
                       "GPU time that gave a valid result, gave none, or was saved by reuse.",
                       labels({{"use", total.outcome}}), total.value);
    }
    if (total.name == "attempts") {
      snapshot.counter(total.name, "Ended attempts.",
                       labels({{"outcome", total.outcome}, {"cause", total.cause}}), total.value);
    }
  }
}

void addProcess(Snapshot& snapshot, int64_t startedAt) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  std::error_code ignored;
  snapshot.gauge("build_info", "The running release.", {{"version", SWEEPD_VERSION}}, 1);
  snapshot.gauge("process_start_time_seconds", "When the daemon started.", {}, startedAt / 1000);
  snapshot.gauge("process_resident_memory_bytes", "Resident memory of the daemon.", {},
                 pages * sysconf(_SC_PAGESIZE));
  snapshot.gauge("process_open_fds", "Open file descriptors.", {},
                 std::distance(std::filesystem::directory_iterator("/proc/self/fd", ignored), {}));
  snapshot.counter("process_cpu_seconds", "CPU time of the daemon.", {},
                   static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                       static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
}

}  // namespace

struct Metrics::Families {
  prometheus::Family<prometheus::Histogram>& histogram(const std::string& name,
                                                       const std::string& help) {
    return prometheus::BuildHistogram()
        .Name("sweepd_" + name + "_seconds")
        .Help(help)
        .Register(registry);
  }

  prometheus::Registry registry;
  int64_t startedAt = currentTime();
  prometheus::Family<prometheus::Histogram>& queueWait =
      histogram("queue_wait", "From a point's entering the queue to its job's start.");
  prometheus::Family<prometheus::Histogram>& phase =
      histogram("phase_duration", "Time that attempts spent in each phase.");
  prometheus::Family<prometheus::Histogram>& command =
      histogram("slurm_command_duration", "Latency of polls, submissions and cancellations.");
  prometheus::Family<prometheus::Histogram>& pass =
      histogram("scheduling_pass_duration", "Time to decide and commit what to dispatch.");
  prometheus::Family<prometheus::Histogram>& request =
      histogram("http_request_duration", "Latency of the API.");
  prometheus::Family<prometheus::Counter>& errors =
      prometheus::BuildCounter()
          .Name("sweepd_slurm_command_errors_total")
          .Help("Failed polls, submissions and cancellations.")
          .Register(registry);
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {}
Metrics::~Metrics() = default;

void Metrics::queueWait(const Attempt& attempt, double seconds) {
  families_->queueWait.Add(poolLabels(attempt.cluster, attempt.pool, attempt.sku), kLongBuckets)
      .Observe(seconds);
}

void Metrics::phase(const Attempt& attempt, const std::string& name, double seconds) {
  families_->phase
      .Add(poolLabels(attempt.cluster, attempt.pool, attempt.sku, {{"phase", name}}), kLongBuckets)
      .Observe(seconds);
}

void Metrics::clusterCommand(const std::string& cluster, const std::string& command, double seconds,
                             bool ok) {
  const Labels labels{{"cluster", cluster}, {"command", command}};
  families_->command.Add(labels, kShortBuckets).Observe(seconds);
  families_->errors.Add(labels).Increment(ok ? 0 : 1);
}

void Metrics::schedulingPass(double seconds) {
  families_->pass.Add({}, kShortBuckets).Observe(seconds);
}

void Metrics::request(const std::string& route, int status, double seconds) {
  families_->request
      .Add({{"route", route}, {"status", std::to_string(status / 100) + "xx"}}, kShortBuckets)
      .Observe(seconds);
}

std::string Metrics::scrape(Database& db, const std::vector<PoolStatus>& pools, bool writable,
                            int64_t now) {
  Snapshot snapshot;
  auto totals = store::totals(db);
  for (const auto& pool : pools) addPool(snapshot, pool, totals, now, families_->startedAt);
  for (const auto* outcome : {"reused", "refused"}) {
    totals.push_back({"reuse_requests", "", outcome});
  }
  for (const auto& total : totals) {
    if (total.name == "reuse_requests") {
      snapshot.counter(total.name, "Requests to reuse a sweep.", {{"outcome", total.outcome}},
                       total.value);
    }
  }
  for (const auto* name : {state::kQueued, state::kRunning}) {
    snapshot.gauge("sweeps", "Unfinished sweeps.", {{"state", name}}, store::countSweeps(db, name));
  }
  snapshot.gauge("outbox_backlog", "Messages not yet sent to GitHub, Slack or a webhook.", {},
                 store::outboxBacklog(db));
  snapshot.gauge("outbox_oldest_age_seconds", "How long the oldest of them has waited.", {},
                 secondsSince(store::oldestOutgoingAt(db), now));
  snapshot.gauge("store_writable", "0 while the database cannot be written.", {}, writable ? 1 : 0);
  addProcess(snapshot, families_->startedAt);
  auto families = snapshot.collect();
  std::ranges::move(families_->registry.Collect(), std::back_inserter(families));
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace sweepd
