#pragma once

#include "daemon/cli/common/options.hpp"

namespace sweepd::cli {

struct ShellArguments {
  int64_t point = 0;
  Strings command;
  bool endsHold = false;
};

int shell(const CommonOptions& options, const ShellArguments& arguments);

}  // namespace sweepd::cli
