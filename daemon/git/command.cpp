#include "daemon/git/command.hpp"

#include <csignal>

#include "cluster/process/environment.hpp"
#include "recipes/base/problems.hpp"

namespace sweepd::git {
namespace {

constexpr Duration kDeadline = 10min;

/// git itself exits with 128 for a fatal error and 129 for a wrong argument.
bool wasKilled(const Finished& finished) {
  const int signal = finished.code - kSignalExitBase;
  return finished.timedOut || (signal > SIGHUP && signal <= SIGSYS);
}

}  // namespace

Finished run(const fs::path& repository, const Strings& arguments, const Environment& variables) {
  Strings command{"git", "-C", repository};
  append(command, arguments);
  Environment environment = currentEnvironment();
  for (const auto* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) environment.erase(name);
  environment["GIT_TERMINAL_PROMPT"] = "0";
  overlay(environment, variables);

  Finished finished = runCommand({command, environment}, kDeadline);
  if (wasKilled(finished)) throw std::runtime_error("git was cut short: " + finished.complaint());
  return finished;
}

std::string outputOf(const fs::path& repository, const Strings& arguments,
                     const Environment& variables) {
  Finished finished = run(repository, arguments, variables);
  if (!finished.ok()) {
    throw InputError("git in " + repository.string() + ": " + finished.complaint());
  }
  return std::move(finished.output);
}

bool isRepository(const fs::path& path) {
  const bool isBare = fs::is_regular_file(path / "HEAD") && fs::is_directory(path / "objects");
  return isBare || fs::exists(path / ".git");
}

bool holdsCommit(const fs::path& repository, const std::string& commit) {
  return run(repository, {"cat-file", "-e", "--end-of-options", commit + "^{commit}"}).ok();
}

}  // namespace sweepd::git
