#pragma once

#include <optional>
#include <set>
#include <string>

#include <map>
#include <memory>
#include "cluster/jobs/cluster_report.hpp"
#include "recipes/base/time.hpp"

namespace sweepd {

/// What the polls of a cluster have shown. It lives in memory only.
struct ClusterHealth {
  std::optional<std::string> error;  ///< of the last poll
  std::optional<Time> lastGoodPollAt;
  SteadyTime lastGoodPollOnSteadyClock;
  /// A poll is late. One that hangs reports no error until its deadline.
  bool isOverdue = false;
  /// A launcher's job of that name is still listed.
  std::set<std::string> busyRunnerNames;

  std::optional<std::string> workDirError;
  /// The scheduler's words, by pool, until it takes a job of that pool again.
  std::map<std::string, std::string> refusals;
  /// When the scheduler expects to start each pending job, by its name.
  std::map<std::string, Time> expectedStarts;
  /// Null until the scheduler has given one, and while it gives none.
  std::shared_ptr<const ClusterReport> report;

  /// Why the pool takes no job, although its cluster answers.
  [[nodiscard]] std::optional<std::string> errorOf(const std::string& pool) const {
    return refusals.contains(pool) ? refusals.at(pool) : workDirError;
  }
  /// It may be given work.
  [[nodiscard]] bool answers() const { return lastGoodPollAt && !error && !isOverdue; }
};

}  // namespace sweepd
