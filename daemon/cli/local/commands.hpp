#pragma once

#include "daemon/cli/common/options.hpp"

/// The commands that need no running daemon. Each is in the file of its name.
namespace sweepd::cli {

struct DemoArguments {
  OptionalText folder;
  OptionalText listen;
  bool exits = false;
};

struct CheckArguments {
  OptionalText repository;
  Strings configFiles;
  Strings extraFields;
  Strings modelPrefixes;
  OptionalText ref;
  bool offline = false;
};

struct PathArguments {
  std::string path;
};

int runDaemon(const CommonOptions& options, const NoArguments& arguments);
int restore(const CommonOptions& options, const PathArguments& backup);
int runDemo(const CommonOptions& options, const DemoArguments& arguments);
int init(const CommonOptions& options, const PathArguments& repository);
int check(const CommonOptions& options, const CheckArguments& arguments);
int render(const CommonOptions& options, const SweepArguments& arguments);
int explain(const CommonOptions& options, const PathArguments& log);

}  // namespace sweepd::cli
