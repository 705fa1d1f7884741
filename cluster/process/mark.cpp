#include "cluster/process/mark.hpp"

#include <sys/resource.h>
#include "cluster/process/family.hpp"
#include "cluster/process/files.hpp"

namespace sweepd {
namespace {

rlim_t markOf(const std::string& name) {
  constexpr rlim_t kAboveAnyRealLimit = rlim_t{1} << 62U;
  return kAboveAnyRealLimit + std::hash<std::string>()(name) % kAboveAnyRealLimit;
}

}  // namespace

void markThisProcess(const std::string& name) {
  rlimit limit{};
  getrlimit(RLIMIT_LOCKS, &limit);
  limit.rlim_cur = markOf(name);
  setrlimit(RLIMIT_LOCKS, &limit);
}

std::vector<pid_t> markedProcesses(const std::string& name) {
  const rlim_t mark = markOf(name);
  std::vector<pid_t> marked;
  for (const auto& entry : listKernelFolder("/proc")) {
    const auto pid = static_cast<pid_t>(parseInteger(entry).value_or(0));
    rlimit limit{};
    const bool isOurs = pid > 0 && prlimit(pid, RLIMIT_LOCKS, nullptr, &limit) == 0;
    if (isOurs && limit.rlim_cur == mark && isAlive(pid)) marked.push_back(pid);
  }
  return marked;
}

}  // namespace sweepd
