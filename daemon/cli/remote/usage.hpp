#pragma once

#include "daemon/cli/common/options.hpp"

namespace sweepd::cli {

struct UsageArguments {
  Strings groups{"team"};
  std::string from;
  std::string to;
  std::string team;
  std::string format = "table";
};

int usage(const CommonOptions& options, const UsageArguments& arguments);

}  // namespace sweepd::cli
