#pragma once

#include "recipes/base/text.hpp"

namespace sweepd::agent {

struct GpuMemory {
  std::string index;
  std::string uuid;
  int64_t usedMib = 0;
  int64_t totalMib = 0;
  std::string name;

  [[nodiscard]] bool isInUse() const;
  /// No devices means all.
  [[nodiscard]] bool isAmong(const Strings& devices) const;
};

/// The cells of one line that a GPU tool printed.
Strings splitCommas(std::string_view text);
/// Empty where the header has no such column.
std::string cellUnder(const Strings& header, std::string_view name, const Strings& row);

std::vector<GpuMemory> parseNvidiaSmi(const std::string& csv);
std::vector<GpuMemory> parseAmdSmi(const std::string& csv);

/// Names the first of `devices` on which somebody holds memory. No devices means all.
std::optional<std::string> describeBusyGpu(const std::vector<GpuMemory>& gpus,
                                           const Strings& devices);

enum class GpuVendor { Nvidia, Amd };

/// Amd where this node has that driver's device.
GpuVendor vendorOfDriver();

/// Narrows the visible devices in `env` to those at `positions`, since an exclusive job sees all of
/// its node's. `leased` stands in for the visible ones where no scheduler names them.
Strings selectDevices(const std::vector<int64_t>& positions, const Strings& leased,
                      Environment& env, GpuVendor vendor = vendorOfDriver());

}  // namespace sweepd::agent
