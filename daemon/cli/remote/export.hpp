#pragma once

#include "daemon/cli/common/options.hpp"

namespace sweepd::cli {

struct ExportArguments {
  int64_t sweep = 0;
  std::string folder;
};

int exportSweep(const CommonOptions& options, const ExportArguments& arguments);

}  // namespace sweepd::cli
