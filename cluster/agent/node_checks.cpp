#include "cluster/agent/node_checks.hpp"

#include <unistd.h>

#include <sstream>

#include "cluster/process/family.hpp"

namespace sweepd {
namespace {

std::vector<Strings> csvRows(const std::string& csv) {
  std::vector<Strings> rows;
  std::istringstream lines(csv);
  for (std::string line; std::getline(lines, line);) rows.push_back(splitCommas(line));
  return rows;
}

int64_t mebibytes(const std::string& cell) { return std::strtoll(cell.c_str(), nullptr, 10); }

Failure checkGpus(const NodeChecks& checks, const Strings& devices) {
  const bool nvidia = isOnPath("nvidia-smi");
  if (!nvidia && !isOnPath("amd-smi")) return {};
  const Strings query =
      nvidia ? Strings{"nvidia-smi", "--query-gpu=index,uuid,name,memory.total,memory.used",
                       "--format=csv,noheader,nounits"}
             : Strings{"amd-smi", "metric", "--mem-usage", "--csv"};
  // The job before ours may still be giving its memory back.
  for (const int64_t deadline = steadyClockMs() + checks.gpuWaitMs;; usleep(500'000)) {
    const Finished listing = runCommand({query}, 60'000);
    if (!listing.ok()) {
      return {"gpu-fault", "node",
              query[0] + " failed: " + listing.complaint() + " " + listing.output.substr(0, 300)};
    }
    const std::string busy = describeBusyGpu(
        nvidia ? parseNvidiaSmi(listing.output) : parseAmdSmi(listing.output), devices);
    if (busy.empty()) return {};
    if (steadyClockMs() >= deadline || stopRequested()) return {"gpu-busy", "node", busy};
  }
}

}  // namespace

Strings splitCommas(const std::string& text) {
  Strings cells;
  std::istringstream stream(text);
  for (std::string cell; std::getline(stream >> std::ws, cell, ',');) {
    cells.push_back(cell.substr(0, cell.find_last_not_of(" \r") + 1));
  }
  return cells;
}

std::vector<GpuMemory> parseNvidiaSmi(const std::string& csv) {
  std::vector<GpuMemory> gpus;
  for (const auto& row : csvRows(csv)) {
    if (row.size() >= 5) gpus.push_back({row[0], row[1], mebibytes(row[4]), mebibytes(row[3])});
  }
  return gpus;
}

std::vector<GpuMemory> parseAmdSmi(const std::string& csv) {
  std::vector<GpuMemory> gpus;
  Strings header;
  for (const auto& row : csvRows(csv)) {
    const auto cell = [&](const char* name) {
      const auto column = static_cast<size_t>(std::ranges::find(header, name) - header.begin());
      return column < header.size() && column < row.size() ? row[column] : "";
    };
    if (!cell("used_vram").empty()) {
      gpus.push_back(
          {cell("gpu"), "", mebibytes(cell("used_vram")), mebibytes(cell("total_vram"))});
    }
    if (std::ranges::count(row, "used_vram") > 0) header = row;
  }
  return gpus;
}

std::string describeBusyGpu(const std::vector<GpuMemory>& gpus, const Strings& devices) {
  for (const auto& gpu : gpus) {
    const bool ours =
        devices.empty() ||
        std::ranges::count(devices, gpu.index) + std::ranges::count(devices, gpu.uuid) > 0;
    // The driver itself holds some hundred MiB.
    if (ours && gpu.usedMib > std::max<int64_t>(1024, gpu.totalMib / 50)) {
      return "GPU " + gpu.index + " already has " + std::to_string(gpu.usedMib) + " of " +
             std::to_string(gpu.totalMib) + " MiB in use";
    }
  }
  return "";
}

Failure checkNode(const NodeChecks& checks, const fs::path& workspace, const Strings& devices) {
  std::error_code error;
  for (const fs::path& place : {fs::temp_directory_path(error), workspace}) {
    const auto free = fs::space(place, error).available;
    if (error || free >= static_cast<uintmax_t>(checks.freeDiskBytes)) continue;
    return {"disk-full", "node",
            place.string() + " has " + std::to_string(free / 1'000'000) + " MB free, and " +
                std::to_string(checks.freeDiskBytes / 1'000'000) + " MB are required"};
  }
  for (const auto& path : checks.paths) {
    if (!fs::exists(workspace / path, error)) {
      return {"model-missing", "recipe", "the required path " + path + " does not exist"};
    }
  }
  return checks.idleGpus ? checkGpus(checks, devices) : Failure{};
}

}  // namespace sweepd
