#pragma once

#include "cluster/protocol/folder.hpp"

namespace sweepd {

struct GpuMemory {
  std::string index;
  std::string uuid;
  int64_t usedMib = 0;
  int64_t totalMib = 0;
};
std::vector<GpuMemory> parseNvidiaSmi(const std::string& csv);
std::vector<GpuMemory> parseAmdSmi(const std::string& csv);

/// Names the first of `devices` (all, when there are none) on which somebody holds memory; else
/// nothing.
std::string describeBusyGpu(const std::vector<GpuMemory>& gpus, const Strings& devices);

/// Free disk, required paths and idle GPUs. The cause is empty when the node passes.
Failure checkNode(const NodeChecks& checks, const fs::path& workspace, const Strings& devices);

Strings splitCommas(const std::string& text);

}  // namespace sweepd
