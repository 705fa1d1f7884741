#pragma once

#include "recipes/catalog/matrix_row.hpp"
#include "recipes/launch/launch.hpp"
#include "recipes/tuning/search.hpp"
#include "recipes/tuning/settings.hpp"

namespace sweepd::tuning {

/// One name of a grid, with its values. An override has a single value.
struct Axis {
  std::string name;
  std::vector<Json> values;
};

struct SearchRequest {
  std::vector<Target> targets;
  /// Each arm's own stands in for one that is absent.
  std::optional<int64_t> lowest;
  std::optional<int64_t> highest;
};

/// A request's `override`, `vary` and `search`.
struct Experiment {
  std::vector<Axis> axes;
  std::vector<int64_t> concurrencies;
  std::optional<SearchRequest> search;

  [[nodiscard]] bool empty() const { return axes.empty() && concurrencies.empty() && !search; }
};

/// One point of an experiment.
struct Variation {
  /// The planned row whose launch and recipe variant it runs.
  const MatrixRow* planned = nullptr;
  Row row;
  Settings settings;
  /// With this it stands for its whole arm, whose probes are copies of it.
  std::optional<SearchPlan> search;
  bool setsConcurrency = false;
};

/// Throws InputError for more than `mostPoints`, before it makes any.
std::vector<Variation> variationsOf(const Matrix& planned, const Experiment& experiment,
                                    size_t mostPoints);

Row withConcurrency(Row row, int64_t conc);

/// Writes the settings into an srt-slurm recipe in the shape of schema 2. Throws InputError.
void applyToRecipe(const Variation& variation, Json& recipe);

}  // namespace sweepd::tuning
