#pragma once

#include <optional>

#include "recipes/changelog/labels.hpp"
#include "recipes/changelog/plan.hpp"
#include "recipes/tuning/experiment.hpp"
#include "store/model/sweep.hpp"

namespace sweepd {

/// The body of `POST /v1/sweeps`, with what its labels imply filled in.
struct SweepRequest {
  Strings keys;
  std::optional<std::string> base;  ///< plan from the changelog, in place of `keys`
  std::optional<Json> rows;         ///< planned by InferenceX, in place of both
  std::optional<std::string> ref;
  std::optional<PullNumber> pr;
  Strings labels;
  bool isFast = false;
  PlanOptions options;
  CanaryMode canary = CanaryMode::Ready;
  bool failFast = false;
  bool fresh = false;
  std::optional<double> priority;
  std::optional<GpuTime> budget;
  std::optional<Duration> hold;
  /// With `if_changed`: how old a result may be that stands for a point.
  std::optional<Duration> maxAge;
  bool isDryRun = false;
  int64_t repeats = 1;
  tuning::Experiment experiment;
  StoredRequest body;

  [[nodiscard]] SweepScope scope() const;
};

/// Both throw a Refusal that names every problem.
SweepRequest parseSweepRequest(const Json& body);
ReuseRequest parseReuseRequest(const Json& body);

/// The request of an earlier sweep, for all its concurrencies at another revision. `rows` are those
/// of its points.
SweepRequest repeatRequest(const StoredRequest& earlier, const Json& rows, PullNumber pr,
                           const std::string& ref, const std::optional<std::string>& base);

}  // namespace sweepd
