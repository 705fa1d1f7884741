#pragma once

#include "daemon/cli/common/options.hpp"

namespace sweepd::cli {

struct CompareArguments {
  int64_t sweep = 0;
  std::optional<int64_t> baseline;
  std::string threshold;
  bool confirms = false;
};

int compare(const CommonOptions& options, const CompareArguments& arguments);

}  // namespace sweepd::cli
