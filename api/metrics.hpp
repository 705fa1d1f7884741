#pragma once

#include <memory>

#include "api/commands.hpp"

namespace sweepd {

/// Histograms live in memory. Gauges and totals are read from the store at each scrape, so they are
/// right just after a restart. No label ever holds an id.
class Metrics {
 public:
  Metrics();
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;
  ~Metrics();

  void queueWait(const Attempt& attempt, double seconds);
  void phase(const Attempt& attempt, const std::string& name, double seconds);
  void clusterCommand(const std::string& cluster, const std::string& command, double seconds,
                      bool ok);
  void schedulingPass(double seconds);
  void request(const std::string& route, int status, double seconds);

  std::string scrape(Database& db, const std::vector<PoolStatus>& pools, bool writable,
                     int64_t now);

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace sweepd
