#include "daemon/cli/remote/results.hpp"

#include <iostream>

#include "daemon/cli/client/display.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/cli/remote/tuning.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::cli {

int results(const CommonOptions& options, const ResultArguments& arguments) {
  const Client client(options);
  if (!options.json && arguments.format == "table") {
    const auto kind = wire::decodeName<PointKind>(arguments.kind);
    printResults(client, arguments.sweep, kind, arguments.repeats);
    if (kind == PointKind::Throughput) printTuning(client, client.get(sweepPath(arguments.sweep)));
    return kSucceeded;
  }
  const auto* format = arguments.format == "csv" ? "csv" : "json";
  std::cout << client.getText(fmt::format("{}/results?kind={}&format={}&repeats={}",
                                          sweepPath(arguments.sweep), arguments.kind, format,
                                          arguments.repeats));
  return kSucceeded;
}

}  // namespace sweepd::cli
