#pragma once

#include "recipes/base/problems.hpp"
#include "recipes/base/time.hpp"
#include "recipes/row/row.hpp"

namespace sweepd {

struct Readiness {
  static constexpr Duration kStall = 15min;
  static constexpr Duration kLimit = 3h;

  std::string path;  ///< empty: a listener of ours is enough
  bool completion = false;
  std::optional<std::string> model;  ///< the served name, where it is not $MODEL
  bool countWorkers = true;
  Duration stall = kStall;
  Duration limit = kLimit;
  Strings logs;  ///< globs of the log files that a script writes in its workspace
};

struct Service {
  std::string name;
  std::string command;
  std::optional<WorkerRole> role;  ///< without one, it has one instance and no GPUs
  Strings ports;
  Strings after;
  std::optional<std::string> node;  ///< services that name a node have it to themselves
  Environment env;
  std::optional<Readiness> ready;
};

struct Speculation {
  std::string method;
  int64_t draftLength = 1;
  std::string mode;
  std::optional<std::string> curve;
  Json config;  ///< further keys of vLLM's speculative-config
};

/// The rule that says which commands run a point. A command that it lacks is empty.
struct Launch {
  std::string name;
  Where where;
  std::map<std::string, Strings> match;
  bool presetInputs = false;  ///< those cover every revision, so some name no file
  std::optional<Strings> inputs;
  std::vector<Service> services;  ///< each after those it waits for
  std::string run;
  std::string eval;
  std::string process;
  std::string preflight;
  std::string reset;
  std::optional<Readiness> ready;
  Environment env;
  Strings requiredPaths;
  std::optional<std::string> workspace;
  bool shareServer = false;
  bool submitsJobs = false;
  std::optional<Speculation> speculation;
  Json definition;  ///< with its preset laid in, as a sweep freezes it

  [[nodiscard]] bool matches(const std::string& key, const Row& row) const;
  [[nodiscard]] bool hasRoles() const;
  [[nodiscard]] const Service& service(const std::string& serviceName) const;
  /// The client's command.
  [[nodiscard]] const std::string& commandFor(PointKind kind) const;
};

/// The first launch that matches; null when none does.
const Launch* findLaunch(const std::vector<Launch>& launches, const std::string& key,
                         const Row& row);

}  // namespace sweepd
