#include "store/queries/run_times.hpp"

namespace sweepd::store {

const RunTimes::OfRecipe& RunTimes::ofRecipe(const std::string& key, PointKind kind) {
  const auto [entry, isNew] = recipes_.try_emplace({key, kind});
  OfRecipe& recipe = entry->second;
  if (!isNew) return recipe;

  recipe.overall = db_.scalar<std::optional<Duration>>(
      "SELECT ms FROM durations WHERE key = ? AND kind = ?", key, kind);
  const auto* sql =
      "SELECT conc, arm, usual_ms, startup_ms, longest_ms FROM run_times WHERE key = ? AND kind = "
      "?";
  for (const auto& [conc, arm, usual, startup, longest] :
       db_.rows<int64_t, Arm, Duration, Duration, Duration>(sql, key, kind)) {
    recipe.byConcAndArm[conc][arm] = {usual, startup, longest};
  }
  return recipe;
}

std::optional<RunTime> RunTimes::of(const Likeness& point) {
  const OfRecipe& recipe = ofRecipe(point.key, point.kind);
  const auto atConc = recipe.byConcAndArm.find(point.conc);
  if (atConc == recipe.byConcAndArm.end()) {
    return recipe.overall ? std::optional(RunTime{.usual = *recipe.overall}) : std::nullopt;
  }
  const auto& arms = atConc->second;
  if (arms.contains(point.arm)) return arms.at(point.arm);

  RunTime average;
  for (const auto& [arm, time] : arms) {
    average.usual += time.usual / std::ssize(arms);
    average.startup += time.startup / std::ssize(arms);
  }
  return average;
}

std::optional<Duration> RunTimes::mean() {
  return db_.scalar<std::optional<Duration>>(
      "SELECT CAST(coalesce(avg(ms), 0) AS INTEGER) FROM durations");
}

}  // namespace sweepd::store
