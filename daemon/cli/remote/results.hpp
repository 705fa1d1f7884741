#pragma once

#include "daemon/cli/common/options.hpp"

/// The commands that read what a sweep measured.
namespace sweepd::cli {

struct ResultArguments {
  int64_t sweep = 0;
  std::string format = "table";
  std::string kind = "throughput";
};

struct CompareArguments {
  int64_t sweep = 0;
  std::optional<int64_t> baseline;
  std::string threshold;
};

int results(const CommonOptions& options, const ResultArguments& arguments);
int compare(const CommonOptions& options, const CompareArguments& arguments);

}  // namespace sweepd::cli
