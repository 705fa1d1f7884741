#pragma once

#include "recipes/base/wire.hpp"

namespace sweepd::agent {

struct PowerSample {
  Time at;          ///< when it reached the agent
  int64_t gpu = 0;  ///< its position among the job's GPUs on the node
  std::string uuid;
  double watts = 0;

  static void fields(auto& self, auto&& field) {
    field("gpu", self.gpu);
    field("uuid", self.uuid);
    field("watts", self.watts);
  }
};

struct GpuPower {
  std::string index;
  std::string uuid;
  double watts = 0;
};

/// Both leave out a GPU whose power is not a number.
std::vector<GpuPower> parseNvidiaPower(const std::string& csv);
std::vector<GpuPower> parseAmdPower(const std::string& csv);

/// One reading of each of `devices`, from nvidia-smi or amd-smi. Throws when any is missing.
std::vector<PowerSample> samplePower(const Strings& devices);

}  // namespace sweepd::agent
