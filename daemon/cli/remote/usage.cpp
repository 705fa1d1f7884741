#include "daemon/cli/remote/usage.hpp"

#include <iostream>

#include "daemon/cli/client/client.hpp"
#include "daemon/cli/common/output.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::cli {

int usage(const CommonOptions& options, const UsageArguments& arguments) {
  const Client client(options);
  const std::string path = fmt::format("/v1/usage?by={}&from={}&to={}&team={}",
                                       join(arguments.groups, ","), http::escape(arguments.from),
                                       http::escape(arguments.to), http::escape(arguments.team));
  if (arguments.format == "csv") {
    std::cout << client.getText(path + "&format=csv");
    return kSucceeded;
  }
  const Json reply = client.get(path);
  if (options.json || arguments.format == "json") {
    printJson(reply);
    return kSucceeded;
  }

  Json rows = field(reply, "items");
  for (auto& row : rows) {
    row["gpu_hours"] = decimal(field(row, "gpu_hours"), 2);
    for (const std::string use : {"useful", "wasted", "saved"})
      row[use] = decimal(field(row, "gpu_hours_" + use), 2);
  }
  Strings columns = arguments.groups;
  append(columns, {"gpu_hours", "useful", "wasted", "saved"});
  printLine(fmt::format("from {} to {}", textOf(reply, "from"), textOf(reply, "to")));
  printItems(rows, columns);
  return kSucceeded;
}

}  // namespace sweepd::cli
