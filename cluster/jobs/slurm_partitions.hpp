#pragma once

#include "cluster/jobs/backend.hpp"

namespace sweepd::slurm {

/// The nodes of one partition that have one type of GPU.
struct GpuPartition {
  std::string name;
  std::string gpuType;  ///< empty where Slurm names none
  int64_t gpusPerNode = 0;
  int64_t nodes = 0;
  std::optional<std::chrono::minutes> timeLimit;
  int64_t cpusPerNode = 0;  ///< of its smallest node, as is the memory
  int64_t memoryMibPerNode = 0;
};

/// Of the Slurm that this host belongs to, and none without one. A partition that is named after
/// its GPUs is the usual one for them, and comes first. Throws when sinfo is there and fails.
std::vector<GpuPartition> listGpuPartitions();

/// Whether the partitions in `wanted`, or else the default one, exist and have `nodes` nodes.
std::optional<PoolProblem> checkPartition(const LoginShell& run, const std::string& wanted,
                                          int64_t nodes);

}  // namespace sweepd::slurm
