#include "cluster/agent/node/checks.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <thread>

#include "cluster/agent/node/gpus.hpp"
#include "cluster/process/child.hpp"
#include "cluster/process/clock.hpp"
#include "cluster/process/environment.hpp"
#include "cluster/process/family.hpp"

namespace sweepd::agent {
namespace {

struct GpuTool {
  Strings query;
  std::vector<GpuMemory> (*parse)(const std::string&);
};

std::optional<GpuTool> findGpuTool() {
  if (isOnPath("nvidia-smi")) {
    return GpuTool{{"nvidia-smi", "--query-gpu=index,uuid,name,memory.total,memory.used",
                    "--format=csv,noheader,nounits"},
                   parseNvidiaSmi};
  }
  if (isOnPath("amd-smi")) {
    return GpuTool{{"amd-smi", "metric", "--mem-usage", "--csv"}, parseAmdSmi};
  }
  return std::nullopt;
}

std::optional<Failure> checkGpus(const NodeChecks& checks, const Strings& devices) {
  const auto tool = findGpuTool();
  if (!tool) return std::nullopt;
  // The job before ours may still be giving its memory back.
  const SteadyTime deadline = steadyClock() + checks.gpuWait;
  while (true) {
    const Finished listing = runCommand({tool->query}, 60s);
    if (!listing.ok()) {
      return Failure{Cause::GpuFault, Blame::Node,
                     fmt::format("{} failed: {} {}", tool->query[0], listing.complaint(),
                                 listing.output.substr(0, 300))};
    }
    const auto busy = describeBusyGpu(tool->parse(listing.output), devices);
    if (!busy) return std::nullopt;
    if (steadyClock() >= deadline || stopRequested()) {
      return Failure{Cause::GpuBusy, Blame::Node, *busy};
    }
    std::this_thread::sleep_for(500ms);
  }
}

std::optional<Failure> checkFreeSpace(const fs::path& place, int64_t requiredBytes) {
  constexpr int kMegabyte = 1'000'000;
  std::error_code error;
  const uintmax_t available = fs::space(place, error).available;
  if (error || available >= static_cast<uintmax_t>(requiredBytes)) return std::nullopt;
  return Failure{Cause::DiskFull, Blame::Node,
                 fmt::format("{} has {} MB free, and {} MB are required", place.string(),
                             available / kMegabyte, requiredBytes / kMegabyte)};
}

std::optional<Failure> checkRequiredPath(const fs::path& workspace, const std::string& path) {
  if (access((workspace / path).c_str(), F_OK) == 0) return std::nullopt;
  const std::error_code error(errno, std::generic_category());
  // A path that the job may not enter stays so, however often it is tried.
  if (meansAbsent(error.value()) || error.value() == EACCES) {
    return Failure{
        Cause::ModelMissing, Blame::Recipe,
        fmt::format("the required path {} {}", path,
                    error.value() == EACCES ? "is closed to this user" : "does not exist")};
  }
  return Failure{Cause::SharedStorage, Blame::Transient,
                 fmt::format("the required path {} cannot be read: {}", path, error.message())};
}

}  // namespace

std::optional<Failure> checkNode(const NodeChecks& checks, const fs::path& workspace,
                                 const Strings& devices) {
  std::error_code ignored;
  for (const fs::path& place : {fs::temp_directory_path(ignored), workspace}) {
    if (auto failure = checkFreeSpace(place, checks.freeDiskBytes)) return failure;
  }
  for (const auto& path : checks.paths) {
    if (auto failure = checkRequiredPath(workspace, path)) return failure;
  }
  return checks.idleGpus ? checkGpus(checks, devices) : std::nullopt;
}

std::optional<std::string> findModelCopy(const NodeChecks& checks) {
  for (const auto& path : checks.modelCopies) {
    if (access(path.c_str(), R_OK) == 0) return path;
  }
  return std::nullopt;
}

}  // namespace sweepd::agent
