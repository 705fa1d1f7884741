#include "daemon/app/host.hpp"
#include "daemon/cli/common/inputs.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/cli/local/commands.hpp"

namespace sweepd::cli {

int restore(const CommonOptions& options, const PathArguments& backup) {
  const auto [replaced, readError] = restoreDatabase(loadValidConfig(options), backup.path);
  printLine("restored " + backup.path +
            (replaced ? "; what it replaced is in " + replaced->string() : ""));
  if (readError) {
    printNotice(
        fmt::format("warning: the replaced database cannot be read ({}), so sweepd does not know "
                    "the jobs that began after the backup; cancel them yourself",
                    *readError));
  }
  return kSucceeded;
}

}  // namespace sweepd::cli
