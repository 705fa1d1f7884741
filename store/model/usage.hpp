#pragma once

#include "store/model/ids.hpp"

namespace sweepd {

struct GpuTimeSplit {
  GpuTime useful{};
  GpuTime wasted{};
  GpuTime saved{};  ///< by reuse, and so not spent

  [[nodiscard]] GpuTime spent() const { return useful + wasted; }
};

/// GPU time that someone spent or saved.
struct Usage {
  Id<Usage> id;
  Time at;
  TeamName team;
  std::string person;
  std::string pool;
  std::string sku;
  std::string recipe;
  GpuTimeSplit time;
  DamagedColumns damaged;
};

/// What usage can be summed by. Each name is also a column.
enum class UsageGroup { Team, Person, Sku, Recipe };

constexpr auto namesOf(UsageGroup /*tag*/) {
  using enum UsageGroup;
  return std::to_array<Named<UsageGroup>>(
      {{Team, "team"}, {Person, "person"}, {Sku, "sku"}, {Recipe, "recipe"}});
}

/// What a team's ended jobs took of one pool lately.
struct RecentUse {
  TeamName team;
  std::string pool;
  GpuTime time{};
  Time lastAt;
};

/// How long a point takes on its GPUs, by earlier runs.
struct RunTime {
  Duration usual{};
  Duration startup{};  ///< the part of it until the server is ready
  /// Known only from runs of the same arm and concurrency.
  std::optional<Duration> longest;
};

}  // namespace sweepd
