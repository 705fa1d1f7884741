#pragma once

#include "cluster/agent/node/power.hpp"
#include "cluster/protocol/spec.hpp"

/// The power files that InferenceX's result processor reads. srt-slurm defines their format, and
/// the processor computes the manifest's statements again and compares them.
namespace sweepd::agent {

struct NodePower {
  std::string name;
  std::vector<PowerSample> samples;  ///< in the order of their times
};

struct PowerPackage {
  std::string samples;  ///< samples.csv
  Json manifest;
};

/// `windows` are the intervals that the client marked as measured, by the names of their files.
PowerPackage packagePower(const RecipeSpec& recipe, const std::vector<NodePower>& nodes,
                          const std::map<std::string, Json>& windows);

}  // namespace sweepd::agent
