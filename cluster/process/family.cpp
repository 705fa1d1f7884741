#include "cluster/process/family.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>

#include "cluster/process/child.hpp"

namespace sweepd {
namespace {

volatile std::sig_atomic_t stopSignalSeen = 0;

std::optional<ProcessInfo> inspect(const std::string& pid) {
  const std::string stat = readFile("/proc/" + pid + "/stat").value_or("");
  const size_t open = stat.find('(');
  const size_t close = stat.rfind(')');
  if (open == std::string::npos || close == std::string::npos) return std::nullopt;
  ProcessInfo info{.pid = std::stoi(stat), .name = stat.substr(open + 1, close - open - 1)};
  std::istringstream fields(stat.substr(close + 1));
  fields >> info.state >> info.parent;
  int64_t value = 0;
  // Fields 14 to 17 are the user and system time of the process and of the children it has waited
  // for.
  for (int number = 5; number <= 20 && fields >> value; ++number) {
    if (number >= 14 && number <= 17) {
      info.cpuMs += value * 1000 / sysconf(_SC_CLK_TCK);
    }
    // A main thread that has exited shows as a zombie while its other threads run on.
    if (number == 20 && value > 1 && info.state == 'Z') info.state = 'S';
  }
  return info;
}

Strings entriesOf(const fs::path& folder) {
  Strings names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

std::vector<ProcessInfo> childrenOf(pid_t parent) {
  std::vector<ProcessInfo> children;
  const fs::path tasks = "/proc/" + std::to_string(parent) + "/task";
  for (const auto& task : entriesOf(tasks)) {
    std::istringstream pids(readFile(tasks / task / "children").value_or(""));
    for (std::string pid; pids >> pid;) {
      if (auto info = inspect(pid)) children.push_back(std::move(*info));
    }
  }
  return children;
}

}  // namespace

void adoptOrphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

std::vector<ProcessInfo> descendants() {
  // Not every kernel lists children; then all of /proc is read, which costs more on a large node.
  static const bool listed =
      fs::exists("/proc/self/task/" + std::to_string(getpid()) + "/children");
  std::multimap<pid_t, ProcessInfo> byParent;
  for (const auto& name : listed ? Strings{} : entriesOf("/proc")) {
    if (const auto info = std::isdigit(name[0]) != 0 ? inspect(name) : std::nullopt) {
      byParent.emplace(info->parent, *info);
    }
  }
  std::vector<ProcessInfo> found;
  for (size_t visited = 0; visited <= found.size(); ++visited) {
    const pid_t parent = visited == 0 ? getpid() : found[visited - 1].pid;
    if (listed) std::ranges::move(childrenOf(parent), std::back_inserter(found));
    for (auto [child, end] = byParent.equal_range(parent); child != end; ++child) {
      found.push_back(child->second);
    }
  }
  return found;
}

bool isAlive(pid_t pid) {
  const auto info = inspect(std::to_string(pid));
  return info && info->state != 'Z' && info->state != 'X';
}

std::map<uint64_t, pid_t> socketsOf(const std::vector<ProcessInfo>& processes) {
  std::map<uint64_t, pid_t> sockets;
  for (const auto& process : processes) {
    const fs::path folder = "/proc/" + std::to_string(process.pid) + "/fd";
    for (const auto& name : entriesOf(folder)) {
      std::error_code ignored;
      const std::string target = fs::read_symlink(folder / name, ignored);
      if (target.starts_with("socket:[")) {
        sockets.emplace(std::stoull(target.substr(8)), process.pid);
      }
    }
  }
  return sockets;
}

std::map<pid_t, int> reapChildren() {
  std::map<pid_t, int> ended;
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) ended[pid] = exitCodeOf(status);
  return ended;
}

void endDescendants(int64_t graceMs, const std::function<void()>& whileWaiting) {
  // A process stuck in a driver ignores even SIGKILL; Slurm deals with that node.
  constexpr int64_t kGiveUpMs = 20'000;
  const int64_t start = steadyClockMs();
  for (bool first = true; steadyClockMs() - start < graceMs + kGiveUpMs; first = false) {
    reapChildren();
    siginfo_t ignored{};
    if (waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) != 0) return;
    const bool overdue = steadyClockMs() - start >= graceMs;
    for (const auto& process : first || overdue ? descendants() : std::vector<ProcessInfo>{}) {
      kill(process.pid, overdue ? SIGKILL : SIGTERM);
      kill(process.pid, SIGCONT);
    }
    if (whileWaiting) whileWaiting();
    usleep(first ? 1000 : 10'000);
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
