#include "daemon/policy/evidence.hpp"

#include <algorithm>
#include <tuple>

namespace sweepd {

bool Evidence::hasActiveJob() const { return !std::ranges::all_of(jobs, &Job::hasEnded); }

const Progress& Evidence::progress() const {
  static const Progress none;
  return folder.progress ? *folder.progress : none;
}

const Job* Evidence::ownJob(const Attempt& attempt) const {
  const auto fitness = [&](const Job& job) {
    return std::tuple(job.id == folder.claimant, !job.hasEnded(), job.id == attempt.status.job);
  };
  const auto best = std::ranges::max_element(jobs, {}, fitness);
  if (best == jobs.end()) return nullptr;
  const bool lostTheClaim = folder.claimant && best->id != folder.claimant;
  return lostTheClaim ? nullptr : &*best;
}

}  // namespace sweepd
