// sweepd-agent: the batch job, and what carries out the daemon's requests on a login node.

#include <fcntl.h>
#include <unistd.h>

#include <iostream>

#include "cluster/agent/run/attempt.hpp"
#include "cluster/agent/worker/worker.hpp"
#include "cluster/process/child.hpp"
#include "cluster/process/environment.hpp"
#include "cluster/process/mark.hpp"
#include "cluster/transport/requests.hpp"

namespace sweepd {
namespace {

/// Leaves the caller's session and prints its pid, so that the job outlives the daemon.
int detachAttempt(const AttemptFolder& folder) {
  const Fd log(open(folder.log().c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!log.valid()) throwErrno("cannot write " + folder.log().string());
  markThisProcess(folder.path().filename());
  const Command run{.arguments = {ownExecutable(), "run", folder.path()}, .directory = "/"};
  std::cout << spawn(run, {.output = log.get(), .errors = log.get()}) << '\n';
  return 0;
}

int runAgent(const Strings& arguments) {
  const std::string verb = arguments.empty() ? "" : arguments[0];
  const bool hasFolder = arguments.size() == 2;
  if (verb == "run" && hasFolder) {
    return agent::runAttempt(AttemptFolder(fs::absolute(arguments[1])));
  }
  if (verb == "detach" && hasFolder) return detachAttempt(AttemptFolder(arguments[1]));
  if (verb == "worker") return agent::runWorker();
  if (verb == "shell" && arguments.size() >= 2)
    agent::becomeShell(arguments[1], {arguments.begin() + 2, arguments.end()});
  if (verb == "site") return answerSiteRequest();
  if (verb == "--version") {
    std::cout << "sweepd-agent " SWEEPD_VERSION "\n";
    return 0;
  }
  std::cerr << "usage: sweepd-agent run FOLDER | --version\n"
               "sweepd starts this program; FOLDER is an attempt's.\n";
  return verb == "--help" ? 0 : 2;
}

}  // namespace
}  // namespace sweepd

int main(int argc, char** argv) {
  try {
    const int code = sweepd::runAgent({argv + 1, argv + argc});
    std::cout.flush();
    // A probe's thread may still be waiting on a hung server, so static destructors are skipped.
    _exit(code);
  } catch (const std::exception& error) {
    std::cerr << "sweepd-agent: " << error.what() << '\n';
    _exit(1);
  }
}
