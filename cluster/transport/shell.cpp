#include "cluster/transport/shell.hpp"

#include "cluster/jobs/backend.hpp"
#include "cluster/process/environment.hpp"
#include "recipes/hash/sha256.hpp"

namespace sweepd {
namespace {

Strings sshCommand(const ShellAccess& access, const Strings& arguments) {
  Strings quoted;
  for (const auto& argument : arguments) quoted.push_back(shellQuote(argument));
  // A relative socket path stays under the limit of 108 bytes wherever state-dir is.
  const std::string socket = sha256(*access.ssh + join(access.sshOptions, " ")).substr(0, 16);

  Strings command{"ssh"};
  // For ssh the first value of an option wins, so the site's come first.
  append(command, access.sshOptions);
  append(command, {"-T", "-oBatchMode=yes", "-oConnectTimeout=15", "-oServerAliveInterval=10",
                   "-oServerAliveCountMax=3", "-oControlMaster=auto", "-oControlPersist=60",
                   "-oControlPath=" + socket});
  append(command, {"--", *access.ssh, join(quoted, " ")});
  return command;
}

}  // namespace

Finished runOnLoginNode(const ShellAccess& access, const Strings& arguments, Duration deadline,
                        std::string_view input) {
  if (!access.ssh) return runCommand({arguments, cleanEnvironment()}, deadline, input);
  fs::create_directories(access.controlDir);
  return runCommand({.arguments = sshCommand(access, arguments), .directory = access.controlDir},
                    deadline, input);
}

}  // namespace sweepd
