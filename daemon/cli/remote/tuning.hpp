#pragma once

#include "daemon/cli/client/client.hpp"
#include "daemon/cli/common/options.hpp"

namespace sweepd::cli {

struct SearchArguments {
  int64_t sweep = 0;
};

struct HistoryArguments {
  std::string key;
  std::string conc;
  std::string sku;
  std::string limit;
  std::string kind = "throughput";
  std::string format = "table";
};

int search(const CommonOptions& options, const SearchArguments& arguments);
int history(const CommonOptions& options, const HistoryArguments& arguments);

/// A grid's ranking, or a search's answers. Nothing for any other sweep.
void printTuning(const Client& client, const Json& sweep);

}  // namespace sweepd::cli
