#pragma once

#include <list>
#include "recipes/changelog/plan.hpp"

namespace sweepd {

/// The plan that InferenceX's own generator or changelog planner printed.
class GivenRows {
 public:
  /// Throws InputError with every problem.
  GivenRows(const Catalog& catalog, const Json& printed, const PlanOptions& options);
  GivenRows(const GivenRows&) = delete;
  GivenRows& operator=(const GivenRows&) = delete;

  /// It points into this object and into the catalog.
  [[nodiscard]] const Plan& plan() const { return plan_; }

 private:
  /// With the catalog's entry that plans such a row, or else with one that is made up for it.
  MatrixRow withEntry(Row row);
  const Matrix& rowsOfEntry(const Recipe& recipe);
  void addToPlan(MatrixRow entry);

  const Catalog& catalog_;
  PlanOptions options_;
  std::map<const Recipe*, Matrix> expanded_;
  std::list<Recipe> madeUp_;
  Plan plan_;
};

/// The keys of the row and of its workers that this release does not know, apart from those
/// `declared`.
Strings unknownFields(const Row& row, const Strings& declared);

}  // namespace sweepd
