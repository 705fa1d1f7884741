#include "daemon/tracking/faulty_attempt.hpp"

#include <algorithm>

#include "daemon/tracking/served_points.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

std::vector<Job> unendedJobs(const Evidence& evidence) {
  std::vector<Job> jobs = evidence.jobs;
  append(jobs, evidence.launched);
  std::erase_if(jobs, [](const Job& job) { return job.hasEnded(); });
  return jobs;
}

/// Each point by itself, since any of them may be the record at fault.
void failPointsOf(Transaction& transaction, const Attempt& attempt, const std::string& reason) {
  Database& db = transaction.db();
  for (const auto& served : store::pointsOf(db, attempt.id)) {
    transaction.isolated([&] {
      const auto& [slot, id] = served;
      auto point = findServedPoint(db, attempt, id);
      if (point) transaction.failPointAlone(*point, reason);
    });
  }
  if (attempt.prerequisite() == nullptr) return;
  for (const PointId id : store::pointsAwaiting(db, *attempt.prerequisite())) {
    transaction.isolated([&] {
      Point point = db.get(id);
      transaction.failPointAlone(point, reason);
    });
  }
}

}  // namespace

Step recordFault(Transaction& transaction, const PolledAttempt& polled, const std::string& error) {
  const Evidence& evidence = polled.evidence;
  const std::vector<Job> jobs = unendedJobs(evidence);
  const bool hasEnded = evidence.isListed && jobs.empty() && evidence.isSettled;

  Step step;
  transaction.isolated([&] {
    Attempt attempt = transaction.db().get(polled.attempt.id);
    if (hasEnded) {
      const std::string reason = "its attempt cannot be followed: " + error;
      transaction.abandonAttempt(attempt, reason);
      failPointsOf(transaction, attempt, reason);
    } else if (!store::isWanted(transaction.db(), attempt)) {
      step.jobsToCancel = jobs;
    }
  });
  return step;
}

}  // namespace sweepd
