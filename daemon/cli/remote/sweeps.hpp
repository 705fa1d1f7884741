#pragma once

#include "daemon/cli/common/options.hpp"

/// The commands that start, follow and steer sweeps.
namespace sweepd::cli {

struct StatusArguments {
  std::optional<int64_t> sweep;
  std::optional<int64_t> pr;
  std::string state;
  bool wait = false;
};

/// A sweep, or one of its points.
struct TargetArguments {
  int64_t id = 0;
  bool isPoint = false;
  bool wait = false;
};

struct ReuseArguments {
  std::optional<int64_t> source;
  int64_t pr = 0;
  OptionalText ref;
  OptionalText actor;
  bool fill = false;
  bool partial = false;
  bool acceptChanged = false;
  bool wait = false;
};

int submit(const CommonOptions& options, const SweepArguments& arguments);
int status(const CommonOptions& options, const StatusArguments& arguments);
int cancel(const CommonOptions& options, const TargetArguments& arguments);
int retry(const CommonOptions& options, const TargetArguments& arguments);
int publish(const CommonOptions& options, const TargetArguments& arguments);
int reuse(const CommonOptions& options, const ReuseArguments& arguments);

}  // namespace sweepd::cli
