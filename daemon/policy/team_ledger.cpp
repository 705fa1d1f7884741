#include "daemon/policy/team_ledger.hpp"

namespace sweepd {

std::string TeamLimit::describe() const {
  const std::string where = pool ? " in the pool " + *pool : "";
  if (isTooLow()) {
    return fmt::format("it needs {} GPUs, and the team {} has a limit of {}{}", needed, team, limit,
                       where);
  }
  return fmt::format(
      "the team {} is at its limit of {} GPUs{}: it holds {}, and its next job needs {}", team,
      limit, where, held, needed);
}

TeamLedger::TeamLedger(const Config& config, const std::vector<Attempt>& liveAttempts,
                       const std::vector<RecentUse>& recentUse, Time now)
    : config_(config) {
  const Seconds window = config.policy.shareWindow;
  for (const auto& use : recentUse) {
    TeamStanding& standing = entry(use.team, use.pool);
    standing.recentGpus += use.time / window;
    standing.lastServedAt = std::max(standing.lastServedAt, use.lastAt);
  }
  for (const auto& attempt : liveAttempts) {
    const AttemptSpec& spec = attempt.spec;
    if (!attempt.holdsGpus() || attempt.prerequisite() != nullptr) continue;
    take(spec.team, spec.pool, attempt.status.gpus, spec.createdAt);
    if (attempt.isConcluded()) continue;
    const GpuTime soFar =
        elapsed(attempt.status.startedAt.value_or(now), now) * attempt.status.gpus;
    entry(spec.team, spec.pool).recentGpus += soFar / window;
  }
}

TeamStanding& TeamLedger::entry(const TeamName& team, const std::string& pool) {
  const Team* configured = config_.team(team);
  const TeamStanding unused{.weight = configured == nullptr ? 1 : configured->weight};
  return byTeamAndPool_[team].try_emplace(pool, unused).first->second;
}

const TeamStanding* TeamLedger::standingOf(const TeamName& team, const std::string& pool) {
  return config_.teams.empty() ? nullptr : &entry(team, pool);
}

int64_t TeamLedger::gpusHeldBy(const TeamName& team,
                               const std::optional<std::string>& onlyIn) const {
  if (!byTeamAndPool_.contains(team)) return 0;
  int64_t gpus = 0;
  for (const auto& [pool, standing] : byTeamAndPool_.at(team)) {
    if (!onlyIn || pool == onlyIn) gpus += standing.gpusHeld;
  }
  return gpus;
}

std::optional<TeamLimit> TeamLedger::limitPassedBy(const TeamName& team, const std::string& pool,
                                                   int64_t gpus) const {
  const Team* configured = config_.team(team);
  if (configured == nullptr) return std::nullopt;
  std::vector<TeamLimit> limits;
  if (configured->maxGpusByPool.contains(pool)) {
    limits.push_back(
        {configured->name, pool, configured->maxGpusByPool.at(pool), gpusHeldBy(team, pool), gpus});
  }
  if (configured->maxGpus) {
    limits.push_back(
        {configured->name, std::nullopt, *configured->maxGpus, gpusHeldBy(team), gpus});
  }
  std::erase_if(limits, [](const TeamLimit& any) { return any.held + any.needed <= any.limit; });
  if (limits.empty()) return std::nullopt;
  return std::ranges::max(limits, {}, &TeamLimit::isTooLow);
}

void TeamLedger::take(const TeamName& team, const std::string& pool, int64_t gpus, Time at) {
  TeamStanding& standing = entry(team, pool);
  standing.gpusHeld += gpus;
  standing.lastServedAt = std::max(standing.lastServedAt, at);
}

void TeamLedger::giveBack(const TeamName& team, const std::string& pool, int64_t gpus) {
  entry(team, pool).gpusHeld -= gpus;
}

void TeamLedger::advance(Duration interval) {
  const double part = std::min(1.0, Seconds(interval) / config_.policy.shareWindow);
  for (auto& [team, pools] : byTeamAndPool_) {
    for (auto& [pool, standing] : pools) {
      standing.recentGpus += (static_cast<double>(standing.gpusHeld) - standing.recentGpus) * part;
    }
  }
}

}  // namespace sweepd
