#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// Each command takes these options and a struct of its own, gives its exit code, and throws
/// InputError for bad input.
namespace sweepd::cli {

using Strings = std::vector<std::string>;
using OptionalText = std::optional<std::string>;

inline constexpr int kSucceeded = 0;
inline constexpr int kFailed = 1;
inline constexpr int kBadInput = 2;

struct TypedCommand {
  Strings flags;   ///< all that it takes, such as `--fail-fast` and `KEY`
  Strings values;  ///< that it was given
};

/// They may also stand before the command's name.
struct CommonOptions {
  OptionalText config;
  OptionalText url;
  OptionalText tokenFile;
  bool json = false;
  TypedCommand command;
};

struct NoArguments {};

/// Each text is as it was typed, such as `BATCH=64`.
struct ExperimentArguments {
  OptionalText image;
  Strings env;
  Strings args;
  Strings vary;
  Strings targets;
  std::vector<int64_t> range;
};

/// Which points a sweep has, for `submit` and `render`.
struct SweepArguments {
  Strings keys;
  OptionalText base;
  OptionalText rowsFile;
  OptionalText ref;
  std::optional<int64_t> pr;
  Strings labels;
  std::vector<int64_t> conc;
  OptionalText evals;
  OptionalText canary;
  std::optional<double> priority;
  std::optional<int64_t> repeats;
  std::optional<double> maxGpuHours;
  OptionalText hold;
  OptionalText maxAge;
  bool ifChanged = false;
  ExperimentArguments experiment;
  bool failFast = false;
  bool fresh = false;
  bool dryRun = false;
  bool wait = false;
  bool asScript = false;
  std::optional<size_t> scriptJob;
};

}  // namespace sweepd::cli
