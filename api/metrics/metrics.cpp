#include "api/metrics/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "api/metrics/current_values.hpp"

namespace sweepd {
namespace {

using Histograms = prometheus::Family<prometheus::Histogram>;
using Buckets = prometheus::Histogram::BucketBoundaries;

const Buckets kShortBuckets{0.001, 0.005, 0.025, 0.1, 0.5, 2, 10, 60};
const Buckets kLongBuckets{1, 10, 60, 300, 900, 1800, 3600, 7200, 14400, 43200};

prometheus::Labels labelsOf(const AttemptSpec& attempt) {
  return {{"cluster", attempt.cluster}, {"pool", attempt.pool}, {"sku", attempt.sku}};
}

}  // namespace

struct Metrics::Families {
  Histograms& histogram(const std::string& name, const std::string& help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(registry);
  }

  prometheus::Registry registry;
  Histograms& queueWait = histogram("sweepd_queue_wait_seconds",
                                    "From a point's entering the queue to its job's start.");
  Histograms& phase =
      histogram("sweepd_phase_duration_seconds", "Time that attempts spent in each phase.");
  Histograms& command = histogram("sweepd_slurm_command_duration_seconds",
                                  "Latency of polls, submissions and cancellations.");
  Histograms& pass = histogram("sweepd_scheduling_pass_duration_seconds",
                               "Time to decide and commit what to dispatch.");
  Histograms& request = histogram("sweepd_http_request_duration_seconds", "Latency of the API.");
  prometheus::Family<prometheus::Counter>& commandErrors =
      prometheus::BuildCounter()
          .Name("sweepd_slurm_command_errors_total")
          .Help("Failed polls, submissions and cancellations.")
          .Register(registry);
};

Metrics::Metrics(Time startedAt) : startedAt_(startedAt), families_(std::make_unique<Families>()) {}

Metrics::~Metrics() = default;

void Metrics::queueWait(const AttemptSpec& attempt, Seconds wait) {
  families_->queueWait.Add(labelsOf(attempt), kLongBuckets).Observe(wait.count());
}

void Metrics::phase(const AttemptSpec& attempt, const std::string& name, Seconds length) {
  prometheus::Labels labels = labelsOf(attempt);
  labels.emplace("phase", name);
  families_->phase.Add(labels, kLongBuckets).Observe(length.count());
}

void Metrics::clusterCommand(const std::string& cluster, const std::string& command,
                             Seconds latency, bool succeeded) {
  const prometheus::Labels labels{{"cluster", cluster}, {"command", command}};
  families_->command.Add(labels, kShortBuckets).Observe(latency.count());
  families_->commandErrors.Add(labels).Increment(succeeded ? 0 : 1);
}

void Metrics::schedulingPass(Seconds length) {
  families_->pass.Add({}, kShortBuckets).Observe(length.count());
}

void Metrics::request(const std::string& route, Status status, Seconds latency) {
  const prometheus::Labels labels{{"route", route},
                                  {"status", std::to_string(codeOf(status) / 100) + "xx"}};
  families_->request.Add(labels, kShortBuckets).Observe(latency.count());
}

std::string Metrics::scrape(Database& db, const ScrapeInputs& inputs) {
  // `increase` misses the first step of a series that does not start at zero.
  for (const auto& pool : inputs.pools) {
    for (const auto* command : {"poll", "submit", "cancel", "revoke", "explain", "nodes"}) {
      families_->commandErrors.Add({{"cluster", pool.cluster}, {"command", command}});
    }
  }
  auto families = readCurrentValues(db, inputs, startedAt_);
  std::ranges::move(families_->registry.Collect(), std::back_inserter(families));
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace sweepd
