#pragma once

#include <vector>

#include "recipes/base/json.hpp"
#include "recipes/base/time.hpp"

/// Turns measured requests into the result files that real clients write.
namespace sweepd::sim {

using Milliseconds = std::chrono::duration<double, std::milli>;

/// One request that was answered.
struct Sample {
  bool isSimulated = false;
  double inputTokens = 0;
  double outputTokens = 0;
  Milliseconds toFirstToken{};
  Milliseconds toEnd{};
};

struct Run {
  std::string model;
  int concurrency = 1;
  size_t requested = 0;
  Seconds length{};
  Seconds startedAt{};  ///< since the epoch
  std::vector<Sample> samples;

  [[nodiscard]] double total(double Sample::*tokens) const;
};

/// As `vllm bench serve` writes it.
Json rawResultOf(const Run& run);
/// An agentic job writes InferenceX's published form itself.
Json agenticResultOf(const Run& run);

}  // namespace sweepd::sim
