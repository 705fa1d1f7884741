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
#include <sstream>
#include <system_error>

namespace sweepd {
namespace {

constexpr size_t kMaxOutput = size_t{1} << 29U;
std::atomic<bool> commandsAbandoned{false};

std::vector<char*> pointersTo(Strings& texts) {
  std::vector<char*> pointers;
  for (auto& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

void feed(Fd& pipe, std::string_view& input) {
  if (!pipe.valid()) return;
  const ssize_t written = write(pipe.get(), input.data(), input.size());
  if (written > 0) input.remove_prefix(written);
  if (input.empty() || (written < 0 && errno != EAGAIN && errno != EINTR)) pipe.close();
}

}  // namespace

Pipe Pipe::open() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throwErrno("pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

pid_t spawn(const Command& command, int input, int output, int errors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int target = 0;
  for (const int source : {input, output, errors}) {
    if (source < 0) {
      posix_spawn_file_actions_addopen(&actions, target++, "/dev/null", O_RDWR, 0);
    } else {
      posix_spawn_file_actions_adddup2(&actions, source, target++);
    }
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, 3);
  if (!command.directory.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  Strings arguments = command.arguments;
  Strings variables;
  for (const auto& [name, value] : command.environment.value_or(Environment{})) {
    variables.push_back(name + "=" + value);
  }
  auto variablePointers = pointersTo(variables);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments.at(0).c_str(), &actions, &attributes,
                                 pointersTo(arguments).data(),
                                 command.environment ? variablePointers.data() : environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot run " + arguments[0]);
  }
  return pid;
}

Finished runCommand(const Command& command, int64_t deadlineMs, std::string_view input) {
  Finished finished;
  Pipe in = Pipe::open();
  Pipe out = Pipe::open();
  Pipe err = Pipe::open();
  pid_t pid = 0;
  try {
    pid = spawn(command, in.read.get(), out.write.get(), err.write.get());
  } catch (const std::system_error& error) {
    return {127, false, "", error.what()};
  }
  for (Fd* childEnd : {&in.read, &out.write, &err.write}) childEnd->close();
  for (const Fd* ownEnd : {&in.write, &out.read, &err.read}) setNonBlocking(ownEnd->get());
  // The child's exit ends the wait, not the end of its output: a shared ssh connection keeps the
  // pipes open.
  const Fd exited(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  const int64_t deadline = steadyClockMs() + deadlineMs;
  int status = 0;
  for (bool ended = false; !ended;) {
    std::array<pollfd, 4> waits{{{in.write.get(), POLLOUT, 0},
                                 {out.read.get(), POLLIN, 0},
                                 {err.read.get(), POLLIN, 0},
                                 {exited.get(), POLLIN, 0}}};
    poll(waits.data(), waits.size(), exited.valid() ? 200 : 5);
    feed(in.write, input);
    if (steadyClockMs() > deadline || commandsAbandoned ||
        finished.output.size() + finished.errors.size() > kMaxOutput) {
      finished.timedOut = true;
      kill(-pid, SIGKILL);
    }
    ended = waitpid(pid, &status, finished.timedOut ? 0 : WNOHANG) != 0;
    if (out.read.valid() && !drain(out.read.get(), finished.output)) out.read.close();
    if (err.read.valid() && !drain(err.read.get(), finished.errors)) err.read.close();
  }
  finished.code = exitCodeOf(status);
  return finished;
}

void abandonCommands() { commandsAbandoned = true; }

std::string Finished::complaint() const {
  if (timedOut) return "no answer before the deadline";
  std::string text = errors.substr(0, 2000);
  std::erase(text, '\r');
  while (text.ends_with('\n')) text.pop_back();
  std::ranges::replace(text, '\n', ' ');
  return text.empty() ? "exit code " + std::to_string(code) : text;
}

int exitCodeOf(int waitStatus) {
  return WIFSIGNALED(waitStatus) ? 128 + WTERMSIG(waitStatus) : WEXITSTATUS(waitStatus);
}

void setNonBlocking(int fd) { fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK); }

Environment currentEnvironment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const size_t equals = text.find('='); equals != std::string_view::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

Environment withoutCredentials(Environment environment) {
  std::erase_if(environment, [](const auto& variable) {
    const std::string& name = variable.first;
    const std::array endings{"TOKEN",
                             "SECRET",
                             "PASSWORD",
                             "_KEY",
                             "_JWT",
                             "NOTIFY_SOCKET",
                             "CREDENTIALS_DIRECTORY",
                             "SSH_AUTH_SOCK",
                             "SWEEPD_URL"};
    return std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); });
  });
  return environment;
}

std::string shellQuote(std::string_view text) {
  const auto safe = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+=:,./@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, safe)) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

bool isOnPath(const std::string& program) {
  std::istringstream folders(currentEnvironment()["PATH"]);
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((fs::path(folder) / program).c_str(), X_OK) == 0) return true;
  }
  return false;
}

fs::path ownExecutable() { return fs::read_symlink("/proc/self/exe"); }

}  // namespace sweepd
