#pragma once

#include "cluster/agent/decide/orders.hpp"

namespace sweepd::agent {

/// What only the running job knows.
struct JobFacts {
  std::map<std::string, int> ports;
  Strings hosts;  ///< by node, as are the next
  Strings ips;
  std::string scratch;
  std::string model;  ///< what stands for /model
  std::string modelName;
  std::string token;
};

/// The copy of the model that every node has under one path.
std::optional<std::string> commonModelCopy(const Allocation& allocation);

/// Adds the hosts, the scratch folder and the model.
JobFacts withAllocation(JobFacts facts, const RecipeSpec& recipe, const Allocation& allocation);

/// Replaces the placeholders in the spec's programs, variables and files.
void resolvePlaceholders(Spec& spec, const JobFacts& facts);

}  // namespace sweepd::agent
