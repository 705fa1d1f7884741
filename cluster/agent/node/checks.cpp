#include "cluster/agent/node/checks.hpp"

#include <fmt/format.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <thread>

#include "cluster/agent/node/gpu_tool.hpp"
#include "cluster/process/child.hpp"
#include "cluster/process/clock.hpp"
#include "cluster/process/environment.hpp"
#include "cluster/process/family.hpp"

namespace sweepd::agent {
namespace {

std::optional<Failure> checkGpus(const NodeChecks& checks, const Strings& devices) {
  const auto vendor = vendorOfTool();
  if (!vendor) return std::nullopt;
  // The job before ours may still be giving its memory back, which takes minutes on AMD.
  const Duration longest =
      vendor == GpuVendor::Amd ? checks.amdGpuWait.value_or(checks.gpuWait) : checks.gpuWait;
  const SteadyTime start = steadyClock();
  for (bool isFirstLook = true;; isFirstLook = false) {
    std::optional<std::string> busy;
    try {
      busy = describeBusyGpu(listGpus(*vendor), devices);
    } catch (const std::runtime_error& error) {
      return Failure{Cause::GpuFault, Blame::Node, error.what()};
    }
    if (!busy) return std::nullopt;
    const Duration waited = steadyClock() - start;
    if (waited >= longest || stopRequested()) return Failure{Cause::GpuBusy, Blame::Node, *busy};
    if (isFirstLook) {
      writeAll(STDERR_FILENO,
               fmt::format("[sweepd] {}; waiting up to {} for an earlier job to give it back\n",
                           *busy, describeDuration(longest)));
    }
    std::this_thread::sleep_for(std::clamp<Duration>(waited / 10, 500ms, 5s));
  }
}

std::optional<Failure> checkFreeSpace(const fs::path& place, int64_t requiredBytes, Blame blame) {
  constexpr int kMegabyte = 1'000'000;
  std::error_code error;
  const uintmax_t available = fs::space(place, error).available;
  if (error || available >= static_cast<uintmax_t>(requiredBytes)) return std::nullopt;
  return Failure{Cause::DiskFull, blame,
                 fmt::format("{} has {} MB free, and {} MB are required", place.string(),
                             available / kMegabyte, requiredBytes / kMegabyte)};
}

std::optional<Failure> checkDisks(const NodeChecks& checks, const fs::path& workspace) {
  // Every node would find a shared one as full.
  const Blame forWorkDir = checks.workDirIsShared ? Blame::Transient : Blame::Node;
  if (auto failure = checkFreeSpace(workspace, checks.freeDiskBytes, forWorkDir)) return failure;
  std::error_code ignored;
  const fs::path unpackedImages = currentEnvironment()["ENROOT_DATA_PATH"];
  for (const fs::path& place : {fs::temp_directory_path(ignored), unpackedImages}) {
    const Blame blame = isOnSharedStorage(place) ? Blame::Transient : Blame::Node;
    if (auto failure = checkFreeSpace(place, checks.freeDiskBytes, blame)) return failure;
  }
  return std::nullopt;
}

/// One node cannot tell whether it is alone in that, so the point gets another try elsewhere.
std::optional<Failure> checkMountSource(const std::string& path) {
  if (access(path.c_str(), F_OK) == 0) return std::nullopt;
  const std::string reason = std::error_code(errno, std::generic_category()).message();
  return Failure{Cause::BadConfig, Blame::Transient,
                 fmt::format("{}{} on this node: {}; check the pool's `mounts` and `caches`",
                             kCannotMount, path, reason)};
}

/// The processor runs after the benchmark, and would waste it.
std::optional<Failure> checkResultsPython(const std::string& python, const fs::path& workspace) {
  const bool hasProcessor = fs::exists(workspace / "infx/results/fixed_sequence.py") ||
                            fs::exists(workspace / "utils/process_result.py");
  const bool isNeeded = !python.empty() && (hasProcessor || python != "python3");
  const bool isFound =
      contains(python, '/') ? access((workspace / python).c_str(), X_OK) == 0 : isOnPath(python);
  if (!isNeeded || isFound) return std::nullopt;
  return Failure{Cause::BadConfig, Blame::Recipe,
                 fmt::format("the result processor needs `{}`, which this node lacks; name a "
                             "Python with INFERENCEX_RESULTS_PYTHON in the pool's `env`",
                             python)};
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

std::optional<Failure> checkGpuHealth() {
  try {
    const auto fault = describeEccErrors();
    return fault ? std::optional(Failure{Cause::GpuFault, Blame::Node, *fault}) : std::nullopt;
  } catch (const std::runtime_error& error) {
    // As when the job is cancelled. That neither clears the node nor counts against it.
    return Failure{Cause::Unknown, Blame::Transient, error.what()};
  }
}

}  // namespace

std::optional<Failure> checkNode(const NodeChecks& checks, const fs::path& workspace,
                                 const Strings& devices) {
  if (auto failure = checkDisks(checks, workspace)) return failure;
  makeCaches(checks);
  for (const auto& path : checks.mountSources) {
    if (auto failure = checkMountSource(path)) return failure;
  }
  if (auto failure = checkResultsPython(checks.resultsPython, workspace)) return failure;
  for (const auto& path : checks.paths) {
    if (auto failure = checkRequiredPath(workspace, path)) return failure;
  }
  if (auto failure = checks.gpuHealth ? checkGpuHealth() : std::nullopt) return failure;
  return checks.idleGpus ? checkGpus(checks, devices) : std::nullopt;
}

void makeCaches(const NodeChecks& checks) {
  std::error_code ignored;
  for (const auto& folder : checks.caches) fs::create_directories(folder, ignored);
}

bool isOnSharedStorage(const fs::path& path) {
  // NFS, Lustre, GPFS, CephFS, BeeGFS, Weka, SMB and FUSE.
  constexpr std::array<uint32_t, 8> kTypes{0x6969,     0x0BD00BD0, 0x47504653, 0x00C36400,
                                           0x19830326, 0x18031977, 0xFE534D42, 0x65735546};
  struct statfs system {};
  return statfs(path.c_str(), &system) == 0 &&
         contains(kTypes, static_cast<uint32_t>(system.f_type));
}

std::optional<std::string> findModelCopy(const NodeChecks& checks) {
  for (const auto& path : checks.modelCopies) {
    if (access(path.c_str(), R_OK) == 0) return path;
  }
  return std::nullopt;
}

}  // namespace sweepd::agent
