#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/commands/fleet.hpp"
#include "api/commands/status.hpp"
#include "store/model/attempt.hpp"

namespace sweepd {

/// What a scrape reports beside the store's contents.
struct ScrapeInputs {
  std::vector<PoolStatus> pools;
  bool storeIsWritable = true;
  Time now;
  std::vector<TeamStatus> teams;
};

/// Histograms live in memory. Gauges and totals are read from the store at each scrape, so they are
/// right just after a restart. No label ever holds an id.
class Metrics {
 public:
  explicit Metrics(Time startedAt);
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;
  ~Metrics();

  void queueWait(const AttemptSpec& attempt, Seconds wait);
  void phase(const AttemptSpec& attempt, const std::string& name, Seconds length);
  void clusterCommand(const std::string& cluster, const std::string& command, Seconds latency,
                      bool succeeded);
  void schedulingPass(Seconds length);
  void request(const std::string& route, Status status, Seconds latency);

  /// In Prometheus's text format.
  std::string scrape(Database& db, const ScrapeInputs& inputs);

 private:
  struct Families;

  Time startedAt_;
  std::unique_ptr<Families> families_;
};

}  // namespace sweepd
