#include "cluster/agent/node/power.hpp"

#include <fmt/format.h>
#include <charconv>
#include <cmath>
#include "cluster/agent/node/gpus.hpp"
#include "cluster/process/child.hpp"
#include "cluster/process/environment.hpp"

namespace sweepd::agent {
namespace {

constexpr Duration kReadingDeadline = 10s;

std::optional<double> parseWatts(const std::string& text) {
  double watts = 0;
  const bool isNumber =
      std::from_chars(text.data(), text.data() + text.size(), watts).ec == std::errc();
  return isNumber && std::isfinite(watts) && watts >= 0 ? std::optional(watts) : std::nullopt;
}

std::string outputOfTool(const Strings& command) {
  const Finished reading = runCommand({command}, kReadingDeadline);
  if (!reading.ok()) throw std::runtime_error(command[0] + " failed: " + reading.complaint());
  return reading.output;
}

std::vector<GpuPower> readAllGpus() {
  if (isOnPath("nvidia-smi")) {
    return parseNvidiaPower(outputOfTool(
        {"nvidia-smi", "--query-gpu=index,uuid,power.draw", "--format=csv,noheader,nounits"}));
  }
  if (isOnPath("amd-smi")) {
    return parseAmdPower(outputOfTool({"amd-smi", "metric", "--power", "--csv"}));
  }
  throw std::runtime_error("the node has neither nvidia-smi nor amd-smi");
}

}  // namespace

std::vector<GpuPower> parseNvidiaPower(const std::string& csv) {
  std::vector<GpuPower> gpus;
  for (const auto& line : split(csv, '\n')) {
    const Strings row = splitCommas(line);
    if (row.size() != 3) continue;
    if (const auto watts = parseWatts(row[2])) gpus.push_back({row[0], row[1], *watts});
  }
  return gpus;
}

std::vector<GpuPower> parseAmdPower(const std::string& csv) {
  std::vector<GpuPower> gpus;
  Strings header;
  for (const auto& line : split(csv, '\n')) {
    const Strings row = splitCommas(line);
    if (const auto watts = parseWatts(cellUnder(header, "socket_power", row))) {
      gpus.push_back({.index = cellUnder(header, "gpu", row), .watts = *watts});
    }
    if (contains(row, "socket_power")) header = row;
  }
  return gpus;
}

std::vector<PowerSample> samplePower(const Strings& devices) {
  const auto gpus = readAllGpus();
  std::vector<PowerSample> samples;
  for (const auto& device : devices) {
    const auto gpu = std::ranges::find_if(
        gpus, [&](const GpuPower& any) { return any.index == device || any.uuid == device; });
    if (gpu == gpus.end()) throw std::runtime_error(fmt::format("GPU {} reports no power", device));
    samples.push_back({.gpu = std::ssize(samples), .uuid = gpu->uuid, .watts = gpu->watts});
  }
  return samples;
}

}  // namespace sweepd::agent
