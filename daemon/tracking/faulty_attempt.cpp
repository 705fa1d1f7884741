#include "daemon/tracking/faulty_attempt.hpp"

#include <algorithm>

#include "daemon/tracking/served_points.hpp"
#include "store/queries/attempts.hpp"

namespace sweepd {
namespace {

std::vector<Job> unendedJobs(const Evidence& evidence) {
  std::vector<Job> jobs = evidence.jobs;
  append(jobs, evidence.launched);
  std::erase_if(jobs, [](const Job& job) { return job.hasEnded(); });
  return jobs;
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
      failPointsAlone(transaction, attempt, reason);
    } else if (!store::isWanted(transaction.db(), attempt)) {
      step.jobsToCancel = jobs;
    }
  });
  return step;
}

}  // namespace sweepd
