#include "cluster/process/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <system_error>
#include <thread>

#include "cluster/process/clock.hpp"

namespace sweepd {
namespace {

constexpr size_t kMaxOutput = 1024 * kMebibyte;
/// How long a command has to obey each of the two signals.
constexpr Duration kSignalGrace = 250ms;

std::atomic<bool> commandsAbandoned{false};
std::atomic<pid_t> latestCommand{0};

std::vector<char*> pointersTo(Strings& texts) {
  std::vector<char*> pointers;
  for (auto& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Strings assignmentsOf(const Environment& environment) {
  Strings assignments;
  for (const auto& [name, value] : environment) assignments.push_back(name + "=" + value);
  return assignments;
}

void addStreams(posix_spawn_file_actions_t& actions, const StandardStreams& streams) {
  int target = 0;
  for (const auto& source : {streams.input, streams.output, streams.errors}) {
    if (source) {
      posix_spawn_file_actions_adddup2(&actions, *source, target);
    } else {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
    }
    ++target;
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, target);
}

void startOwnSessionWithDefaultSignals(posix_spawnattr_t& attributes) {
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  constexpr int kFlags = POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  posix_spawnattr_setflags(&attributes, kFlags);
}

/// A child with a pipe on each standard stream.
class RunningCommand {
 public:
  RunningCommand(const Command& command, std::string_view input) : unsent_(input) {
    Pipe in = Pipe::open();
    Pipe out = Pipe::open();
    Pipe err = Pipe::open();
    pid_ = spawn(command, {in.read.get(), out.write.get(), err.write.get()});
    latestCommand = pid_;
    exitNotice_ = Fd(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
    input_ = std::move(in.write);
    output_ = std::move(out.read);
    errors_ = std::move(err.read);
    for (const Fd* pipe : {&input_, &output_, &errors_}) setNonBlocking(pipe->get());
  }

  Finished finish(SteadyTime deadline) {
    // The child's exit ends the wait, not the end of its output: a shared ssh connection keeps the
    // pipes open.
    while (!exchangeOnce()) {
      const bool saysTooMuch = finished_.output.size() + finished_.errors.size() > kMaxOutput;
      if (steadyClock() > deadline || commandsAbandoned || saysTooMuch) {
        giveUp();
        break;
      }
    }
    latestCommand = 0;
    return std::move(finished_);
  }

 private:
  /// True once the child has ended.
  bool exchangeOnce() {
    std::array<pollfd, 4> waits{{{input_.get(), POLLOUT, 0},
                                 {output_.get(), POLLIN, 0},
                                 {errors_.get(), POLLIN, 0},
                                 {exitNotice_.get(), POLLIN, 0}}};
    poll(waits.data(), waits.size(), exitNotice_.valid() ? 200 : 5);
    send();
    int status = 0;
    const bool ended = waitpid(pid_, &status, WNOHANG) != 0;
    receive(output_, finished_.output);
    receive(errors_, finished_.errors);
    if (ended) finished_.code = exitCodeOf(status);
    return ended;
  }

  void send() {
    if (!input_.valid()) return;
    const ssize_t written = write(input_.get(), unsent_.data(), unsent_.size());
    if (written > 0) unsent_.remove_prefix(written);
    const bool isBroken = written < 0 && errno != EAGAIN && errno != EINTR;
    if (unsent_.empty() || isBroken) input_.close();
  }

  static void receive(Fd& pipe, std::string& into) {
    if (pipe.valid() && readAvailable(pipe.get(), into) != Stream::Open) pipe.close();
  }

  bool endsAfter(int signal) {
    kill(-pid_, signal);
    const SteadyTime deadline = steadyClock() + kSignalGrace;
    while (steadyClock() < deadline) {
      if (exchangeOnce()) return true;
    }
    return false;
  }

  void giveUp() {
    finished_.timedOut = true;
    // SIGTERM comes first, so that the child can end a command of its own.
    if (endsAfter(SIGTERM)) {
      kill(-pid_, SIGKILL);
      return;
    }
    if (endsAfter(SIGKILL)) return;
    std::thread([pid = pid_] { waitpid(pid, nullptr, 0); }).detach();
  }

  pid_t pid_ = 0;
  Fd exitNotice_;
  Fd input_;
  Fd output_;
  Fd errors_;
  std::string_view unsent_;
  Finished finished_;
};

}  // namespace

Pipe Pipe::open() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throwErrno("pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

pid_t spawn(const Command& command, const StandardStreams& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  addStreams(actions, streams);
  if (!command.directory.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  startOwnSessionWithDefaultSignals(attributes);

  Strings arguments = command.arguments;
  Strings assignments = assignmentsOf(command.environment.value_or(Environment{}));
  auto variables = pointersTo(assignments);
  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, arguments.at(0).c_str(), &actions, &attributes,
                   pointersTo(arguments).data(), command.environment ? variables.data() : environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot run " + arguments[0]);
  }
  return pid;
}

Finished runCommand(const Command& command, Duration deadline, std::string_view input) {
  try {
    return RunningCommand(command, input).finish(steadyClock() + deadline);
  } catch (const std::system_error& error) {
    return {.code = kCouldNotStart, .errors = error.what()};
  }
}

void abandonCommands() { commandsAbandoned = true; }

void killRunningCommand() {
  const pid_t pid = latestCommand;
  if (pid > 0) kill(-pid, SIGKILL);
}

std::string Finished::complaint() const {
  if (timedOut) return "no answer before the deadline";
  constexpr size_t kShownBytes = 2000;
  std::string text = errors.substr(0, kShownBytes);
  std::erase(text, '\r');
  while (text.ends_with('\n')) text.pop_back();
  std::ranges::replace(text, '\n', ' ');
  return text.empty() ? "exit code " + std::to_string(code) : text;
}

void become(const Command& command) {
  if (!command.directory.empty()) fs::current_path(command.directory);
  if (command.environment) {
    clearenv();
    for (const auto& [name, value] : *command.environment) setenv(name.c_str(), value.c_str(), 1);
  }
  Strings arguments = command.arguments;
  std::vector<char*> pointers;
  for (auto& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  execvp(pointers.front(), pointers.data());
  throw std::system_error(errno, std::generic_category(), "cannot start " + arguments.front());
}

int exitCodeOf(int waitStatus) {
  if (WIFSIGNALED(waitStatus)) return kSignalExitBase + WTERMSIG(waitStatus);
  return WEXITSTATUS(waitStatus);
}

}  // namespace sweepd
