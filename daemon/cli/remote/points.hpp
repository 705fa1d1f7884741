#pragma once

#include "daemon/cli/common/options.hpp"

/// The commands that look into one point.
namespace sweepd::cli {

struct WhyArguments {
  int64_t point = 0;
};

struct LogArguments {
  int64_t id = 0;  ///< of an attempt or a point
  bool isPoint = false;
  bool follow = false;
  std::optional<int64_t> tail;
};

int why(const CommonOptions& options, const WhyArguments& arguments);
int logs(const CommonOptions& options, const LogArguments& arguments);

}  // namespace sweepd::cli
