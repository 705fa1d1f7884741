#include "cluster/process/family.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "cluster/process/child.hpp"
#include "cluster/process/clock.hpp"

namespace sweepd {
namespace {

volatile std::sig_atomic_t stopSignalSeen = 0;

/// Where proc(5) puts each field of /proc/PID/stat, counted from the one after the name.
constexpr size_t kStateField = 0;
constexpr size_t kParentField = 1;
constexpr size_t kFirstCpuField = 11;
constexpr size_t kLastCpuField = 14;
constexpr size_t kThreadsField = 17;

fs::path procFolderOf(pid_t pid) { return "/proc/" + std::to_string(pid); }

std::optional<ProcessInfo> inspect(pid_t pid) {
  const std::string stat = readKernelFile(procFolderOf(pid) / "stat");
  const size_t nameStart = stat.find('(');
  const size_t nameEnd = stat.rfind(')');
  if (nameStart == std::string::npos || nameEnd == std::string::npos) return std::nullopt;
  const Strings fields = words(stat.substr(nameEnd + 1));
  if (fields.size() <= kThreadsField) return std::nullopt;

  int64_t ticks = 0;
  for (size_t i = kFirstCpuField; i <= kLastCpuField; ++i) ticks += leadingInteger(fields[i]);
  const std::string& state = fields[kStateField];
  // A main thread that has exited shows as a zombie while its other threads run on.
  const bool hasOtherThreads = leadingInteger(fields[kThreadsField]) > 1;
  return ProcessInfo{
      .pid = pid,
      .parent = static_cast<pid_t>(leadingInteger(fields[kParentField])),
      .hasExited = state == "X" || (state == "Z" && !hasOtherThreads),
      .state = state.at(0),
      .cpuTime = Duration(ticks * 1000 / sysconf(_SC_CLK_TCK)),
      .name = stat.substr(nameStart + 1, nameEnd - nameStart - 1),
  };
}

std::vector<ProcessInfo> inspectAll(const Strings& pids) {
  std::vector<ProcessInfo> processes;
  for (const auto& text : pids) {
    const auto pid = parseInteger(text);
    auto process = pid ? inspect(static_cast<pid_t>(*pid)) : std::nullopt;
    if (process) processes.push_back(std::move(*process));
  }
  return processes;
}

std::vector<ProcessInfo> listedChildrenOf(pid_t parent) {
  Strings pids;
  const fs::path tasks = procFolderOf(parent) / "task";
  for (const auto& task : listKernelFolder(tasks)) {
    append(pids, words(readKernelFile(tasks / task / "children")));
  }
  return inspectAll(pids);
}

template <class ChildrenOf>
std::vector<ProcessInfo> descendantsBy(ChildrenOf childrenOf) {
  std::vector<ProcessInfo> found = childrenOf(getpid());
  for (size_t visited = 0; visited < found.size(); ++visited) {
    append(found, childrenOf(found[visited].pid));
  }
  return found;
}

bool hasChildren() {
  siginfo_t ignored{};
  return waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

void signalDescendants(int signal) {
  for (const auto& process : descendants()) {
    kill(process.pid, signal);
    kill(process.pid, SIGCONT);
  }
}

}  // namespace

void adoptOrphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

std::vector<ProcessInfo> descendants() {
  static const bool kernelListsChildren =
      fs::exists("/proc/self/task/" + std::to_string(getpid()) + "/children");
  if (kernelListsChildren) return descendantsBy(listedChildrenOf);

  // Reading all of /proc costs more on a large node.
  std::map<pid_t, std::vector<ProcessInfo>> byParent;
  for (const auto& process : inspectAll(listKernelFolder("/proc"))) {
    byParent[process.parent].push_back(process);
  }
  return descendantsBy([&](pid_t parent) { return byParent[parent]; });
}

bool isAlive(pid_t pid) {
  const auto process = inspect(pid);
  return process && !process->hasExited;
}

std::map<uint64_t, pid_t> socketsOf(const std::vector<ProcessInfo>& processes) {
  constexpr std::string_view kPrefix = "socket:[";
  std::map<uint64_t, pid_t> sockets;
  for (const auto& process : processes) {
    const fs::path folder = procFolderOf(process.pid) / "fd";
    for (const auto& name : listKernelFolder(folder)) {
      std::error_code closedMeanwhile;
      const std::string target = fs::read_symlink(folder / name, closedMeanwhile);
      if (!target.starts_with(kPrefix)) continue;
      sockets.emplace(leadingInteger(target.substr(kPrefix.size())), process.pid);
    }
  }
  return sockets;
}

std::map<pid_t, int> reapChildren() {
  std::map<pid_t, int> exitCodes;
  while (true) {
    int status = 0;
    const pid_t pid = waitpid(-1, &status, WNOHANG);
    if (pid <= 0) return exitCodes;
    exitCodes[pid] = exitCodeOf(status);
  }
}

void endDescendants(Duration grace, const std::function<void()>& whileWaiting) {
  // A process stuck in a driver ignores even SIGKILL; Slurm deals with that node.
  constexpr Duration kGiveUpAfter = 20s;
  const SteadyTime graceEnds = steadyClock() + grace;
  for (bool isFirstLook = true; steadyClock() < graceEnds + kGiveUpAfter; isFirstLook = false) {
    reapChildren();
    if (!hasChildren()) return;
    if (steadyClock() >= graceEnds) {
      signalDescendants(SIGKILL);
    } else if (isFirstLook) {
      signalDescendants(SIGTERM);
    }
    if (whileWaiting) whileWaiting();
    std::this_thread::sleep_for(isFirstLook ? 1ms : 10ms);
  }
}

void catchStopSignals() {
  struct sigaction action {};
  action.sa_handler = [](int) { stopSignalSeen = 1; };
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaction(number, &action, nullptr);
  action.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &action, nullptr);
}

bool stopRequested() { return stopSignalSeen != 0; }

}  // namespace sweepd
