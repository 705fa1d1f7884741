#include "daemon/app/host.hpp"
#include "daemon/cli/common/inputs.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/cli/local/commands.hpp"

namespace sweepd::cli {

int restore(const CommonOptions& options, const PathArguments& backup) {
  const auto replaced = restoreDatabase(loadValidConfig(options), backup.path);
  printLine("restored " + backup.path +
            (replaced ? "; what it replaced is in " + replaced->string() : ""));
  return kSucceeded;
}

}  // namespace sweepd::cli
