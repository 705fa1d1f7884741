#pragma once

#include "daemon/config/config.hpp"
#include "daemon/policy/order.hpp"
#include "store/model/usage.hpp"

namespace sweepd {

/// The limit that one more job would pass.
struct TeamLimit {
  std::string team;
  std::optional<std::string> pool;  ///< absent for the limit on all pools together
  int64_t limit = 0;
  int64_t held = 0;
  int64_t needed = 0;

  /// However little else the team runs.
  [[nodiscard]] bool isTooLow() const { return needed > limit; }
  [[nodiscard]] std::string describe() const;
};

/// What each team holds and has lately used. Sweeps without a team count as one that has no limit.
class TeamLedger {
 public:
  explicit TeamLedger(const Config& config) : config_(config) {}
  TeamLedger(const Config& config, const std::vector<Attempt>& liveAttempts,
             const std::vector<RecentUse>& recentUse, Time now);

  /// It lasts as long as the ledger. Null where no teams are configured.
  const TeamStanding* standingOf(const TeamName& team, const std::string& pool);
  [[nodiscard]] int64_t gpusHeldBy(const TeamName& team,
                                   const std::optional<std::string>& onlyIn = {}) const;
  [[nodiscard]] std::optional<TeamLimit> limitPassedBy(const TeamName& team,
                                                       const std::string& pool, int64_t gpus) const;

  void take(const TeamName& team, const std::string& pool, int64_t gpus, Time at);
  void giveBack(const TeamName& team, const std::string& pool, int64_t gpus);
  /// For a forecast: recent use moves towards what is held.
  void advance(Duration interval);

 private:
  TeamStanding& entry(const TeamName& team, const std::string& pool);

  const Config& config_;
  std::map<TeamName, std::map<std::string, TeamStanding>> byTeamAndPool_;
};

}  // namespace sweepd
