#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// The commands, apart from their parsing. Each gives its exit code, and throws InputError for bad
/// input.
namespace sweepd::cli {

using Strings = std::vector<std::string>;

inline constexpr int kFailed = 1;
inline constexpr int kBadInput = 2;

struct PlanArguments {
  Strings configFiles;
  std::string runnerConfig;
  std::string rules;
  std::string format = "json";
  Strings extraFields;
  bool noEvals = false;
  bool evalsOnly = false;
  bool allEvals = false;
  std::string runnerNodeFilter;
  Strings scenarios;
  Strings lengths;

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

  Strings keys;
  std::vector<int64_t> conc;

  std::string baseRef;
  std::string headRef;
  std::string changelogFile;
  int64_t pr = 0;
  bool trim = false;
};

/// The arguments of every other command. Each reads those that it declares.
struct Arguments {
  std::string config;
  std::string url;
  std::string tokenFile;
  bool json = false;

  int64_t id = 0;
  bool point = false;
  Strings keys;
  std::string ref;
  std::string base;
  int64_t pr = 0;
  Strings labels;
  std::vector<int64_t> conc;
  std::string evals;
  std::string canary;
  std::optional<double> priority;
  bool failFast = false;
  bool fresh = false;
  bool dryRun = false;
  bool wait = false;

  std::string state;
  std::string kind;
  std::string format;
  bool follow = false;
  std::optional<int64_t> tail;
  int64_t with = 0;
  std::string threshold;

  std::string actor;
  bool fill = false;
  bool partial = false;
  bool acceptChanged = false;

  std::string name;
  bool cluster = false;
  std::string pool;
  std::string reason;
  std::string duration;
  std::string role;

  std::string path;
  std::string listen;
  bool exit = false;
  bool offline = false;
  Strings configFiles;
  Strings extraFields;
  Strings modelPrefixes;
};

/// Runs a command, and turns what it throws into a message and an exit code.
int guarded(int (*command)(const Arguments&), const Arguments& arguments);
int guarded(int (*command)(const PlanArguments&), const PlanArguments& arguments);

int planMatrix(const PlanArguments& arguments);
int planChangelog(const PlanArguments& arguments);

int runDaemon(const Arguments& arguments);
int runDemo(const Arguments& arguments);
int init(const Arguments& arguments);
int check(const Arguments& arguments);
int render(const Arguments& arguments);
int explain(const Arguments& arguments);

int submit(const Arguments& arguments);
int status(const Arguments& arguments);
int why(const Arguments& arguments);
int logs(const Arguments& arguments);
int results(const Arguments& arguments);
int compare(const Arguments& arguments);
int cancel(const Arguments& arguments);
int retry(const Arguments& arguments);
int reuse(const Arguments& arguments);
int publish(const Arguments& arguments);

int listPools(const Arguments& arguments);
int pause(const Arguments& arguments);
int drain(const Arguments& arguments);
int resume(const Arguments& arguments);
int quarantine(const Arguments& arguments);
int release(const Arguments& arguments);
int prioritise(const Arguments& arguments);
int createToken(const Arguments& arguments);
int listTokens(const Arguments& arguments);
int revokeToken(const Arguments& arguments);
int reload(const Arguments& arguments);
int backup(const Arguments& arguments);
int restore(const Arguments& arguments);
int audit(const Arguments& arguments);

}  // namespace sweepd::cli
