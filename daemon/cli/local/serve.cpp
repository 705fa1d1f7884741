#include "daemon/app/daemon.hpp"
#include "daemon/cli/common/inputs.hpp"
#include "daemon/cli/local/commands.hpp"

namespace sweepd::cli {

int runDaemon(const CommonOptions& options, const NoArguments& /*arguments*/) {
  serve(loadValidConfig(options));
  return kSucceeded;
}

}  // namespace sweepd::cli
