#pragma once

#include "cluster/agent/node/gpus.hpp"

/// Asks nvidia-smi or amd-smi.
namespace sweepd::agent {

/// By the tool that is on the PATH.
std::optional<GpuVendor> vendorOfTool();

/// Throws when the tool fails.
std::vector<GpuMemory> listGpus(GpuVendor vendor);

/// The same with each one's name, which takes a second call on AMD.
std::vector<GpuMemory> listNamedGpus(GpuVendor vendor);

/// Names an NVIDIA GPU that has had uncorrectable errors since its last reset. Throws when the tool
/// is stopped before it has answered.
std::optional<std::string> describeEccErrors();

}  // namespace sweepd::agent
