#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "recipes/base/time.hpp"

/// The descendants of this process, from /proc. No cgroup is needed: after `adoptOrphans`, whatever
/// detaches itself is handed to us instead of to init, and so stays a descendant.
namespace sweepd {

struct ProcessInfo {
  pid_t pid = 0;
  pid_t parent = 0;
  bool hasExited = false;
  char state = '?';    ///< as `ps` shows it
  Duration cpuTime{};  ///< with that of its finished children
  std::string name;
};

void adoptOrphans();
std::vector<ProcessInfo> descendants();
/// False for a zombie.
bool isAlive(pid_t pid);
/// Socket inode to the process that holds it.
std::map<uint64_t, pid_t> socketsOf(const std::vector<ProcessInfo>& processes);

/// Collects ended children, and gives each one's exit code.
std::map<pid_t, int> reapChildren();
/// SIGTERM, up to `grace`, then SIGKILL until none is left. Calls `whileWaiting` between looks.
void endDescendants(Duration grace, const std::function<void()>& whileWaiting = {});

/// Makes SIGTERM, SIGINT and SIGHUP set the flag that `stopRequested` reads, and ignores SIGPIPE.
void catchStopSignals();
bool stopRequested();

}  // namespace sweepd
