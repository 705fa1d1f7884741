#pragma once

#include <optional>

#include "recipes/changelog/labels.hpp"
#include "recipes/changelog/plan.hpp"

namespace sweepd {

/// The body of `POST /v1/sweeps`, with what its labels imply filled in.
struct SweepRequest {
  Strings keys;
  std::string base;
  std::string ref;
  int64_t pr = 0;
  Strings labels;
  LabelScope scope;
  PlanOptions options;
  std::string canary;
  bool failFast = false;
  bool fresh = false;
  std::optional<double> priority;
  bool dryRun = false;

  /// How much of its recipes the sweep measures, which decides whether it may be reused.
  [[nodiscard]] std::string extent() const;
};

struct ReuseRequest {
  int64_t pr = 0;
  std::string ref;
  int64_t runId = 0;
  std::string actor;
  bool fill = false;
  bool partial = false;
  bool acceptChanged = false;
};

/// Both throw a Refusal that names every problem.
SweepRequest parseSweepRequest(const Json& body);
ReuseRequest parseReuseRequest(const Json& body);

}  // namespace sweepd
