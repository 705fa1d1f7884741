#include "daemon/cli/remote/shell.hpp"

#include <unistd.h>

#include "cluster/process/child.hpp"
#include "cluster/process/environment.hpp"
#include "daemon/cli/client/display.hpp"
#include "daemon/cli/common/output.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::cli {
namespace {

Strings throughSsh(const Json& held, Strings command) {
  for (auto& word : command) word = shellQuote(word);
  Strings ssh{"ssh"};
  append(ssh, held.value("ssh_options", Strings()));
  append(ssh,
         {isatty(STDIN_FILENO) == 1 ? "-t" : "-T", "--", textOf(held, "ssh"), join(command, " ")});
  return ssh;
}

int endHold(const Client& client, const CommonOptions& options, int64_t point) {
  const Json reply = client.post(pointPath(point) + "/end-hold");
  if (options.json) {
    printJson(reply);
  } else {
    printLine(fmt::format("the allocation of point {} is being given back", point));
  }
  return kSucceeded;
}

}  // namespace

int shell(const CommonOptions& options, const ShellArguments& arguments) {
  const Client client(options);
  if (arguments.endsHold) return endHold(client, options, arguments.point);
  const Json held = client.post(pointPath(arguments.point) + "/shell");
  if (options.json) {
    printJson(held);
    return kSucceeded;
  }

  const std::string script = textOf(held, "script");
  const bool isOnDaemonsHost = field(held, "ssh").is_null();
  if (isOnDaemonsHost && access(script.c_str(), R_OK) != 0) {
    throw std::runtime_error("cannot read " + script +
                             "; run this on the daemon's host, as the daemon's user");
  }
  printNotice(
      fmt::format("attempt {} keeps its GPUs until {}; `sweepd shell {} --end` gives them back",
                  textOf(held, "attempt_id"), textOf(held, "held_until"), arguments.point));
  Strings command{"sh", script};
  append(command, arguments.command);
  become({isOnDaemonsHost ? command : throughSsh(held, command)});
}

}  // namespace sweepd::cli
