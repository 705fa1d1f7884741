#pragma once

#include "daemon/cli/common/options.hpp"

/// `sweepd plan`. Its arguments are those of InferenceX's own planners.
namespace sweepd::cli {

struct PlanArguments {
  bool evalsOnly = false;
  bool allEvals = false;
  bool trim = false;
  OptionalText rules;
  std::string format = "json";
  Strings extraFields;
};

struct GeneratorArguments : PlanArguments {
  Strings configFiles;
  OptionalText runnersFile;
  bool noEvals = false;
  bool smoke = false;
  std::string runnerNodeFilter;
  Strings scenarios;
  Strings lengths;

  // `full-sweep`
  Strings modelPrefixes;
  Strings precisions;
  Strings frameworks;
  Strings runnerTypes;
  int64_t stepSize = 2;
  std::optional<int64_t> minConc;
  std::optional<int64_t> maxConc;
  std::optional<int64_t> maxTp;
  std::optional<int64_t> maxEp;
  bool singleNode = false;
  bool multiNode = false;

  // `test-config`
  Strings keys;
  std::vector<int64_t> conc;
  Strings experimentNames;
};

struct ChangelogArguments : PlanArguments {
  std::string baseRef;
  std::string headRef;
  OptionalText changelogFile;
  std::optional<int64_t> pr;
};

int planMatrix(const CommonOptions& options, const GeneratorArguments& arguments);
int planChangelog(const CommonOptions& options, const ChangelogArguments& arguments);

}  // namespace sweepd::cli
