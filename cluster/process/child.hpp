#pragma once

#include <sys/types.h>

#include <optional>

#include "cluster/process/files.hpp"
#include "recipes/base/text.hpp"
#include "recipes/base/time.hpp"

namespace sweepd {

struct Command {
  Strings arguments;
  std::optional<Environment> environment;  ///< this process's own when absent
  fs::path directory;
};

struct Pipe {
  Fd read;
  Fd write;

  static Pipe open();
};

/// The descriptors that a child gets. One that is absent is /dev/null.
struct StandardStreams {
  std::optional<int> input;
  std::optional<int> output;
  std::optional<int> errors;
};

/// Starts a child in a session of its own, with no descriptor but these.
pid_t spawn(const Command& command, const StandardStreams& streams);

/// Replaces this process. Throws when it cannot.
[[noreturn]] void become(const Command& command);

inline constexpr int kCouldNotStart = 127;
inline constexpr int kSignalExitBase = 128;

struct Finished {
  int code = -1;  ///< the exit code, kSignalExitBase plus a signal, or kCouldNotStart
  bool timedOut = false;
  std::string output;
  std::string errors;

  [[nodiscard]] bool ok() const { return code == 0 && !timedOut; }
  /// The error output on one line, or how the command ended.
  [[nodiscard]] std::string complaint() const;
};

/// Runs a command to its end. At the deadline it ends the command's whole process group, and it
/// returns even if a process is stuck in a file system that no signal interrupts.
Finished runCommand(const Command& command, Duration deadline, std::string_view input = {});
/// Makes every `runCommand` give up now, so that a shutdown never waits for a hanging cluster.
void abandonCommands();
/// Ends the commands that are running, from a signal handler. Each has a session of its own, which
/// a signal to this process's group would miss.
void killRunningCommand();

int exitCodeOf(int waitStatus);

}  // namespace sweepd
