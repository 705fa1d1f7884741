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
  bool listsAll = false;
  bool probes = false;
  OptionalText probeImage;
  int64_t probeMinutes = 10;
};

struct InitArguments {
  std::string repository;
  OptionalText starter;
  Strings extraFields;
};

struct PathArguments {
  std::string path;
};

int runDaemon(const CommonOptions& options, const NoArguments& arguments);
int restore(const CommonOptions& options, const PathArguments& backup);
int runDemo(const CommonOptions& options, const DemoArguments& arguments);
int init(const CommonOptions& options, const InitArguments& arguments);
int check(const CommonOptions& options, const CheckArguments& arguments);
int render(const CommonOptions& options, const SweepArguments& arguments);
int explain(const CommonOptions& options, const PathArguments& log);

}  // namespace sweepd::cli
