#include "cluster/agent/node/gpus.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace sweepd::agent {
namespace {

constexpr auto kRocmDevices = "ROCR_VISIBLE_DEVICES";
constexpr auto kCudaDevices = "CUDA_VISIBLE_DEVICES";

}  // namespace

// The driver itself holds some hundred MiB.
bool GpuMemory::isInUse() const { return usedMib > std::max<int64_t>(1024, totalMib / 50); }

bool GpuMemory::isAmong(const Strings& devices) const {
  return devices.empty() || contains(devices, index) || contains(devices, uuid);
}

GpuVendor vendorOfDriver() {
  return access("/dev/kfd", F_OK) == 0 ? GpuVendor::Amd : GpuVendor::Nvidia;
}

Strings splitCommas(std::string_view text) {
  if (trim(text).empty()) return {};
  Strings cells;
  for (const auto& cell : split(text, ',')) cells.emplace_back(trim(cell));
  return cells;
}

std::string cellUnder(const Strings& header, std::string_view name, const Strings& row) {
  const auto column = static_cast<size_t>(std::ranges::find(header, name) - header.begin());
  return column < header.size() && column < row.size() ? row[column] : "";
}

std::vector<GpuMemory> parseNvidiaSmi(const std::string& csv) {
  std::vector<GpuMemory> gpus;
  for (const auto& line : split(csv, '\n')) {
    const Strings row = splitCommas(line);
    if (row.size() < 5) continue;
    gpus.push_back({.index = row[0],
                    .uuid = row[1],
                    .usedMib = leadingInteger(row[4]),
                    .totalMib = leadingInteger(row[3]),
                    .name = row[2]});
  }
  return gpus;
}

std::vector<GpuMemory> parseAmdSmi(const std::string& csv) {
  std::vector<GpuMemory> gpus;
  Strings header;
  for (const auto& line : split(csv, '\n')) {
    const Strings row = splitCommas(line);
    const std::string used = cellUnder(header, "used_vram", row);
    if (!used.empty()) {
      gpus.push_back({.index = cellUnder(header, "gpu", row),
                      .usedMib = leadingInteger(used),
                      .totalMib = leadingInteger(cellUnder(header, "total_vram", row))});
    }
    if (contains(row, "used_vram")) header = row;
  }
  return gpus;
}

std::optional<std::string> describeBusyGpu(const std::vector<GpuMemory>& gpus,
                                           const Strings& devices) {
  for (const auto& gpu : gpus) {
    if (gpu.isAmong(devices) && gpu.isInUse()) {
      return fmt::format("GPU {} already has {} of {} MiB in use", gpu.index, gpu.usedMib,
                         gpu.totalMib);
    }
  }
  return std::nullopt;
}

Strings selectDevices(const std::vector<int64_t>& positions, const Strings& leased,
                      Environment& env, GpuVendor vendor) {
  // Unless gres.conf names a vendor, Slurm sets the lists of all.
  const bool isCudaListOurs = vendor == GpuVendor::Nvidia && env.contains(kCudaDevices);
  if (!leased.empty() || isCudaListOurs) env.erase(kRocmDevices);
  if (positions.empty()) return {};

  const bool usesRocmList = env.contains(kRocmDevices);
  std::string& list = env[usesRocmList ? kRocmDevices : kCudaDevices];
  const Strings visible = leased.empty() ? splitCommas(list) : leased;
  Strings selected;
  Strings ordinals;
  for (const int64_t position : positions) {
    ordinals.push_back(std::to_string(selected.size()));
    selected.push_back(position < std::ssize(visible) ? visible[position]
                                                      : std::to_string(position));
  }
  list = join(selected, ",");
  // ROCm applies its own list first, and CUDA's then counts within that.
  if (usesRocmList) env[kCudaDevices] = join(ordinals, ",");
  return selected;
}

}  // namespace sweepd::agent
