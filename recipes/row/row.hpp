#pragma once

#include "recipes/base/json.hpp"
#include "recipes/base/names.hpp"
#include "recipes/base/text.hpp"
#include "recipes/base/worker_role.hpp"

namespace sweepd {

enum class PointKind { Throughput, Eval };

constexpr auto namesOf(PointKind /*tag*/) {
  return std::to_array<Named<PointKind>>(
      {{PointKind::Throughput, "throughput"}, {PointKind::Eval, "eval"}});
}

/// The workers of one role, and how each is split over GPUs.
struct WorkerShape {
  int64_t workers = 1;
  int64_t tp = 1;
  int64_t pp = 1;
  int64_t ep = 1;
  int64_t dcp = 1;
  int64_t pcp = 1;
  int64_t dwdp = 1;
  bool dpAttention = false;
  std::optional<std::string> hardware;
  std::optional<int64_t> statedGpus;  ///< `gpus-per-worker`

  /// From a `prefill` or `decode` block, or from a single-node row.
  static WorkerShape of(const Json& block);

  [[nodiscard]] int64_t gpusPerWorker() const { return statedGpus.value_or(tp * pp * pcp * dwdp); }
  [[nodiscard]] int64_t gpus() const { return workers * gpusPerWorker(); }
};

/// One row of InferenceX's matrix. It stays JSON inside, since InferenceX decides which keys it
/// has and in which order, and identities hash exactly that.
class Row {
 public:
  Row() = default;
  explicit Row(Json fields) : fields_(std::move(fields)) {}

  [[nodiscard]] const Json& json() const { return fields_; }
  void set(const std::string& key, Json value) { fields_[key] = std::move(value); }
  void erase(const std::string& key) { fields_.erase(key); }
  /// Any field as text; empty when the row lacks it.
  [[nodiscard]] std::string text(std::string_view key) const { return textOf(fields_, key); }

  [[nodiscard]] std::string image() const { return text("image"); }
  [[nodiscard]] std::string model() const { return text("model"); }
  [[nodiscard]] std::string modelPrefix() const { return text("model-prefix"); }
  [[nodiscard]] std::string framework() const { return text("framework"); }
  [[nodiscard]] std::string precision() const { return text("precision"); }
  [[nodiscard]] std::string runner() const { return text("runner"); }
  [[nodiscard]] std::string specDecoding() const { return text("spec-decoding"); }
  [[nodiscard]] int64_t inputLength() const { return integerOf(fields_, "isl"); }
  [[nodiscard]] int64_t outputLength() const { return integerOf(fields_, "osl"); }
  [[nodiscard]] std::optional<int64_t> nodeCount() const;

  [[nodiscard]] bool isMultinode() const { return !field(fields_, "prefill").is_null(); }
  [[nodiscard]] bool isDisaggregated() const { return isTrue(fields_, "disagg"); }
  [[nodiscard]] bool isAgentic() const { return text("scenario-type") == "agentic-coding"; }
  [[nodiscard]] bool isVideo() const { return text("scenario-type") == "video-generation"; }
  [[nodiscard]] bool isSpeculative() const { return specDecoding() != "none"; }
  [[nodiscard]] bool offloadsKvToDram() const { return text("kv-offloading") == "dram"; }
  [[nodiscard]] bool requiresPower() const { return isTrue(fields_, "require-power"); }
  /// The planner has picked it for an eval, which then is a row of its own.
  [[nodiscard]] bool isMarkedForEval() const { return isTrue(fields_, "run-eval"); }
  [[nodiscard]] bool isEval() const { return isTrue(fields_, "eval-only"); }
  [[nodiscard]] PointKind kind() const {
    return isEval() ? PointKind::Eval : PointKind::Throughput;
  }

  /// Never empty. Throws for a row without any.
  [[nodiscard]] std::vector<int64_t> concurrencies() const;
  [[nodiscard]] int64_t highestConcurrency() const;
  [[nodiscard]] int64_t lowestConcurrency() const;
  /// The concurrencies at which an eval row evaluates.
  [[nodiscard]] std::vector<int64_t> evalConcurrencies() const;

  /// An aggregated worker is a single-node row's only one, or a multi-node row's `prefill`.
  [[nodiscard]] const Json& block(WorkerRole role) const;
  [[nodiscard]] WorkerShape shape(WorkerRole role) const { return WorkerShape::of(block(role)); }
  [[nodiscard]] int64_t gpus() const;
  /// Both workers' `additional-settings`, prefill's first.
  [[nodiscard]] Environment additionalSettings() const;

  /// Equal for rows that measure the same.
  [[nodiscard]] std::string measurementKey() const;
  /// Equal for rows that differ only in concurrency, `exp-name`, the fingerprint and the eval keys.
  [[nodiscard]] std::string topologyKey() const;
  /// The same, and also for rows that differ in their image.
  [[nodiscard]] std::string curveKey() const;
  /// `agentic`, `video`, `8k1k`, `1k1k`, or `ISL_OSL`.
  [[nodiscard]] std::string workloadName() const;
  /// `tp8 ep8 dpa 8k1k` or `2x tp8 + 1x tp16 agentic`, for people.
  [[nodiscard]] std::string describeTopology() const;

 private:
  Json fields_;
};

/// The keys that this release knows a row to have.
const Strings& knownRowFields();

/// `8k1k`, `1k1k`, or `ISL_OSL`.
std::string lengthsName(int64_t isl, int64_t osl);

}  // namespace sweepd
