#pragma once

#include "recipes/base/json.hpp"

namespace sweepd {

/// One published row: what a point measured at one concurrency, or one score of an eval. It stays
/// JSON inside, since InferenceX's processors decide which keys it has.
class Measurement {
 public:
  Measurement() = default;
  explicit Measurement(Json published) : published_(std::move(published)) {}

  [[nodiscard]] const Json& json() const { return published_; }

  [[nodiscard]] std::optional<int64_t> concurrency() const;
  /// Total tokens per second per GPU.
  [[nodiscard]] std::optional<double> throughputPerGpu() const;
  /// Tokens per second per user.
  [[nodiscard]] std::optional<double> interactivity() const;
  /// By its name in a fixed-length row, such as `p99_ttft`.
  [[nodiscard]] std::optional<double> latency(const std::string& name) const;
  [[nodiscard]] bool hasValidPower() const;
  [[nodiscard]] bool hasPowerFigures() const {
    return numberOf(published_, "avg_power_w").has_value();
  }
  void addFields(const Json& fields) { published_.update(fields); }

  [[nodiscard]] std::string task() const { return textOf(published_, "task"); }
  [[nodiscard]] std::string metric() const { return textOf(published_, "metric"); }
  [[nodiscard]] std::optional<double> score() const { return numberOf(published_, "score"); }
  /// The one that the score was held against when it was measured.
  [[nodiscard]] std::optional<double> threshold() const {
    return numberOf(published_, "threshold");
  }

  [[nodiscard]] bool isBelowThreshold() const { return score() < threshold(); }

  [[nodiscard]] bool isSimulated() const { return isTrue(published_, "simulated"); }
  void markSimulated() { published_["simulated"] = true; }
  void markSyntheticAcceptance(double length) {
    published_["synthetic_acceptance_length"] = length;
  }
  [[nodiscard]] Strings doubts() const;
  void markDoubts(const Strings& doubts) {
    if (!doubts.empty()) published_["doubts"] = doubts;
  }
  /// Leaves out very large members, such as a record of each request, and names them in `omitted`.
  void omitBulk();
  /// `position` counts from 1.
  void markSharedServer(int64_t attempt, int64_t position, int64_t points);

 private:
  Json published_;
};

/// Those of one point.
using Measurements = std::vector<Measurement>;

}  // namespace sweepd
