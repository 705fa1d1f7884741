#include "daemon/intake/team_rules.hpp"

#include "api/commands/refusal.hpp"
#include "daemon/policy/team_ledger.hpp"

namespace sweepd {
namespace {

void requireWithinLimits(const Point& point, const TeamName& team, const TeamLedger& idle,
                         const Config& config) {
  std::optional<TeamLimit> passed;
  for (const auto& pool : config.pools) {
    if (!point.routing.pools.has(pool.name)) continue;
    passed =
        idle.limitPassedBy(team, pool.name, pool.gpusHeld(point.routing.nodes, point.spec.gpus));
    if (!passed) return;
  }
  if (passed)
    throw InputError(fmt::format("{}, {}: {}", point.spec.key, point.spec.row.describeTopology(),
                                 passed->describe()));
}

}  // namespace

TeamName teamOf(const Caller& caller, const Config& config) {
  if (config.teams.empty()) return std::nullopt;
  return caller.team ? caller.team : config.teamOfMember(caller.name);
}

void requireOwnTeam(const Sweep& sweep, const Caller& caller, const Config& config,
                    const std::string& verb) {
  const TeamName& owner = sweep.spec.team;
  if (config.teams.empty() || caller.actsForAllTeams || owner == teamOf(caller, config)) return;
  throw Refusal(
      Status::Forbidden,
      owner
          ? fmt::format("sweep {} belongs to the team {}; only that team or an operator may {} it",
                        sweep.id, *owner, verb)
          : fmt::format("sweep {} belongs to no team, so a team may not {} it; ask an operator",
                        sweep.id, verb));
}

void requireAllowed(std::optional<double> priority, const Caller& caller, const Config& config) {
  const TeamName name = teamOf(caller, config);
  if (!name) return;
  const Team* team = config.team(name);
  if (team == nullptr) {
    throw Refusal(
        Status::Forbidden,
        fmt::format("the token's team {} is no longer configured; ask an operator for a new token",
                    *name));
  }
  if (team->maxPriority && priority > team->maxPriority) {
    throw Refusal(Status::Forbidden, fmt::format("the highest priority of the team {} is {:g}",
                                                 *name, *team->maxPriority));
  }
}

void fitToTeam(std::vector<Point>& points, const TeamName& team, const Config& config) {
  const Team* configured = config.team(team);
  if (configured == nullptr) return;
  const TeamLedger idle(config);
  for (auto& point : points) {
    double& priority = point.status.priority;
    priority = std::min(priority, configured->maxPriority.value_or(priority));
    if (!point.status.attempt) requireWithinLimits(point, team, idle, config);
  }
}

}  // namespace sweepd
