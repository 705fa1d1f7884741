// sweepd-agent: the batch job, and the daemon's hands on a cluster behind ssh.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "cluster/agent/attempt.hpp"
#include "cluster/agent/worker.hpp"
#include "cluster/site/site.hpp"

namespace sweepd {
namespace {

/// Leaves the caller's session and prints its pid, so that the job outlives the daemon.
int detachAttempt(const AttemptFolder& folder) {
  const Fd log(open(folder.log().c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!log.valid()) throwErrno("cannot write " + folder.log().string());
  std::cout << spawn({{ownExecutable(), "run", folder.path()}, std::nullopt, "/"}, -1, log.get(),
                     log.get())
            << '\n';
  return 0;
}

/// CBOR, because logs are bytes and not text.
int answerSiteRequest() {
  std::signal(SIGPIPE, SIG_IGN);
  std::string request;
  drain(STDIN_FILENO, request, SIZE_MAX);
  std::string reply(kReplyMarker);
  Json::to_cbor(serveSite(Json::from_cbor(request)), reply);
  return writeAll(STDOUT_FILENO, reply) ? 0 : 1;
}

int runAgent(const Strings& arguments) {
  const std::string verb = arguments.empty() ? "" : arguments[0];
  if (verb == "run" && arguments.size() == 2) {
    return runAttempt(AttemptFolder(fs::absolute(arguments[1])));
  }
  if (verb == "detach" && arguments.size() == 2) return detachAttempt(AttemptFolder(arguments[1]));
  if (verb == "worker") return runWorker();
  if (verb == "site") return answerSiteRequest();
  if (verb == "--version") {
    std::cout << "sweepd-agent " SWEEPD_VERSION "\n";
    return 0;
  }
  std::cerr << "usage: sweepd-agent run FOLDER | --version\nsweepd starts this program; FOLDER is "
               "an attempt's.\n";
  return verb == "--help" ? 0 : 2;
}

}  // namespace
}  // namespace sweepd

int main(int argc, char** argv) {
  try {
    // A probe's thread may still be waiting on a hung server, so static destructors are skipped.
    const int code = sweepd::runAgent({argv + 1, argv + argc});
    std::cout.flush();
    _exit(code);
  } catch (const std::exception& error) {
    std::cerr << "sweepd-agent: " << error.what() << '\n';
    _exit(1);
  }
}
