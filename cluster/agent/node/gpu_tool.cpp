#include "cluster/agent/node/gpu_tool.hpp"

#include <fmt/format.h>
#include "cluster/process/child.hpp"
#include "cluster/process/environment.hpp"

namespace sweepd::agent {
namespace {

std::string listingOf(const Strings& query) {
  const Finished listing = runCommand({query}, 60s);
  if (listing.ok()) return listing.output;
  throw std::runtime_error(fmt::format("{} failed: {} {}", query[0], listing.complaint(),
                                       join(words(listing.output.substr(0, 300)), " ")));
}

}  // namespace

std::optional<GpuVendor> vendorOfTool() {
  if (isOnPath("nvidia-smi")) return GpuVendor::Nvidia;
  if (isOnPath("amd-smi")) return GpuVendor::Amd;
  return std::nullopt;
}

std::vector<GpuMemory> listGpus(GpuVendor vendor) {
  if (vendor == GpuVendor::Amd) {
    return parseAmdSmi(listingOf({"amd-smi", "metric", "--mem-usage", "--csv"}));
  }
  return parseNvidiaSmi(
      listingOf({"nvidia-smi", "--query-gpu=index,uuid,name,memory.total,memory.used",
                 "--format=csv,noheader,nounits"}));
}

std::vector<GpuMemory> listNamedGpus(GpuVendor vendor) {
  auto gpus = listGpus(vendor);
  if (vendor == GpuVendor::Nvidia) return gpus;
  Strings header;
  for (const auto& line : split(listingOf({"amd-smi", "static", "--asic", "--csv"}), '\n')) {
    const Strings row = splitCommas(line);
    const auto gpu = std::ranges::find(gpus, cellUnder(header, "gpu", row), &GpuMemory::index);
    if (gpu != gpus.end()) gpu->name = cellUnder(header, "market_name", row);
    if (contains(row, "market_name")) header = row;
  }
  return gpus;
}

std::optional<std::string> describeEccErrors() {
  if (vendorOfTool() != GpuVendor::Nvidia) return std::nullopt;
  const Finished listing =
      runCommand({{"nvidia-smi", "--query-gpu=index,ecc.errors.uncorrected.volatile.total",
                   "--format=csv,noheader,nounits"}},
                 60s);
  if (listing.timedOut || listing.code >= kSignalExitBase) {
    throw std::runtime_error("nvidia-smi was stopped before it had counted the ECC errors");
  }
  for (const auto& line : split(listing.output, '\n')) {
    const Strings cells = splitCommas(line);
    const bool hasErrors = cells.size() == 2 && leadingInteger(cells[1]) > 0;
    if (hasErrors) {
      return fmt::format("GPU {} has had {} uncorrectable ECC errors since its last reset",
                         cells[0], cells[1]);
    }
  }
  return std::nullopt;
}

}  // namespace sweepd::agent
