#pragma once

#include "store/model/usage.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd::store {

/// What makes two points alike in how long they take.
struct Likeness {
  std::string key;
  PointKind kind = PointKind::Throughput;
  int64_t conc = 0;
  Arm arm;

  static Likeness of(const PointSpec& point) {
    return {point.key, point.kind, point.conc, point.arm};
  }
};

/// Reads each recipe's earlier run times once.
class RunTimes {
 public:
  explicit RunTimes(Database& db) : db_(db) {}

  /// From the same arm and concurrency, else from the recipe's other arms at that concurrency, else
  /// from all of the recipe.
  std::optional<RunTime> of(const Likeness& point);
  /// Over all recipes.
  std::optional<Duration> mean();

 private:
  struct OfRecipe {
    std::map<int64_t, std::map<Arm, RunTime>> byConcAndArm;
    std::optional<Duration> overall;
  };

  const OfRecipe& ofRecipe(const std::string& key, PointKind kind);

  Database& db_;
  std::map<std::pair<std::string, PointKind>, OfRecipe> recipes_;
};

}  // namespace sweepd::store
