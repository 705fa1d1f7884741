#pragma once

#include "recipes/catalog/master.hpp"

namespace sweepd {

/// One row of the matrix. It points into its Catalog, which must outlive it.
struct Row {
  const Recipe* recipe = nullptr;
  const Deployment* deployment = nullptr;
  Json fields;
};
using Rows = std::vector<Row>;

inline bool isMultinode(const Json& row) { return !field(row, "prefill").is_null(); }
inline bool isAgentic(const Json& row) { return field(row, "scenario-type") == "agentic-coding"; }
inline bool isEval(const Json& row) { return isTrue(row, "eval-only"); }
std::vector<int64_t> concurrencies(const Json& row);
int64_t highestConcurrency(const Json& row);
int64_t lowestConcurrency(const Json& row);
/// The concurrencies at which an eval row evaluates.
std::vector<int64_t> evalConcurrencies(const Json& row);
int64_t roleGpus(const Json& row, std::string_view role);
int64_t rowGpus(const Json& row);
/// Equal for rows that differ only in concurrency, `exp-name`, the fingerprint and the eval keys.
std::string topologyKey(const Json& row);
/// `8k1k`, `1k1k`, or `ISL_OSL`.
std::string lengthsName(int64_t isl, int64_t osl);
/// `tp8 ep8 dpa` or `2x tp8 + 1x tp16`, for people.
std::string describeTopology(const Json& row);
/// Both workers' `additional-settings`, prefill's first.
Environment additionalSettings(const Json& row);

}  // namespace sweepd
