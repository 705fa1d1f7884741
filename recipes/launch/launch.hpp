#pragma once

#include "recipes/yaml/fields.hpp"

namespace sweepd {

struct Readiness {
  static constexpr int64_t kStallMs = int64_t{15} * 60'000;
  static constexpr int64_t kLimitMs = int64_t{3} * 3'600'000;

  std::string path;  ///< empty: a listener of ours is enough
  bool completion = false;
  std::string model;  ///< the served name, where it is not $MODEL
  bool countWorkers = true;
  int64_t stallMs = 0;
  int64_t limitMs = 0;
  Strings logs;  ///< globs of the log files that a script writes in its workspace
};

struct Service {
  std::string name;
  std::string command;
  std::string role;  ///< prefill, decode, worker, or empty for one instance
  Strings ports;
  Strings after;
  std::string node;  ///< services that name a node have it to themselves
  Environment env;
  std::optional<Readiness> ready;
};

struct Speculation {
  std::string method;
  int64_t draftLength = 0;
  std::string mode;
  std::string curve;
  Json config;  ///< further keys of vLLM's speculative-config
};

/// The rule that says which commands run a point.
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
  std::string workspace;
  bool shareServer = false;
  bool submitsJobs = false;
  std::optional<Speculation> speculation;
  Json definition;  ///< with its preset laid in, as a sweep freezes it

  [[nodiscard]] bool matches(const std::string& key, const Json& row) const;
  [[nodiscard]] bool hasRoles() const;
};

/// Reads the `launches` list of `parent`. `presets` maps names to the launches that `preset:`
/// starts from.
std::vector<Launch> readLaunches(Fields& parent, const yaml::NodePtr& presets);
Launch thawLaunch(const Json& definition);

}  // namespace sweepd
