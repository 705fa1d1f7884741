#pragma once

#include "daemon/cli/common/options.hpp"

namespace sweepd::cli {

struct ResultArguments {
  int64_t sweep = 0;
  std::string format = "table";
  std::string kind = "throughput";
  std::string repeats = "median";
};

int results(const CommonOptions& options, const ResultArguments& arguments);

}  // namespace sweepd::cli
