#pragma once

#include <filesystem>

#include "api/settings.hpp"
#include "daemon/policy/settings.hpp"
#include "recipes/catalog/catalog.hpp"
#include "recipes/launch/launch.hpp"

namespace sweepd {

struct Pool {
  std::string name;  ///< CLUSTER.KEY where two clusters use the same key
  Where where;
  std::string cluster;
  std::string sku;
  bool slurm = false;
  Strings runners;
  std::string partition;
  std::string gres;
  std::string account;
  std::string qos;
  Strings sbatchArguments;
  Strings exclude;
  int64_t nodes = 1;
  int64_t gpusPerNode = 8;
  bool exclusive = true;
  int64_t timeLimitMs = 0;
  int firstPort = 18000;
  int lastPort = 18999;
  Environment env;
  std::string arch;
  std::string container;  ///< empty for none
  std::string imageDir;
  std::string workspace;
  Strings mounts;
  Environment caches;
  Strings models;
  Strings runnerNames;
  bool gpuCheck = true;
  int64_t gpuWaitMs = 0;
  int64_t freeDiskBytes = 0;

  [[nodiscard]] int64_t gpus() const { return nodes * gpusPerNode; }
  [[nodiscard]] bool serves(const std::string& runner) const;
  /// The settings that can change a measurement.
  [[nodiscard]] Json hardware() const;
};

struct Cluster {
  std::string name;
  Where where;
  bool slurm = false;
  std::string workDir;
  std::string ssh;
  Strings sshOptions;
  std::map<std::string, std::filesystem::path> secrets;
  int64_t settleMs = 90'000;
  int64_t maxLoading = 0;
};

struct Retention {
  int64_t intervalMs = 0;
  int64_t logsMs = 0;
  int64_t logBytes = 0;
  int64_t workspacesMs = 0;
  int64_t maxWorkspaces = 0;
  int64_t sweepsMs = 0;
  int64_t maxSweeps = 0;
  int64_t publishedMs = 0;  ///< 0 keeps them for ever
  int64_t backups = 0;
};

struct Config {
  std::filesystem::path file;
  std::filesystem::path stateDir;
  std::filesystem::path repository;
  int64_t pollMs = 5000;
  std::string logFormat;
  std::string logLevel;
  Strings extraFields;
  std::optional<Rules> rules;  ///< by default the files' format decides
  bool strictReuse = false;
  std::vector<std::filesystem::path>
      secretFiles;       ///< sweepd's own, which no job may get with a plain folder
  std::string patterns;  ///< JSON
  ApiSettings api;
  Policy policy;
  Retention retention;
  std::vector<Cluster> clusters;
  std::vector<Pool> pools;
  std::vector<Launch> launches;

  [[nodiscard]] const Pool* pool(const std::string& name) const;
  [[nodiscard]] const Cluster* cluster(const std::string& name) const;
  [[nodiscard]] NodeSizes nodeSizes() const;
};

/// Reports every problem. Relative paths start at the folder of `file`.
Config parseConfig(std::string_view text, const std::filesystem::path& file, Problems& problems);
Config loadConfig(const std::filesystem::path& file, Problems& problems);

/// The one Slurm pool, or else the one whose name the node's name starts with. Null when that does
/// not decide.
const Pool* poolOfNode(const Config& config, const std::string& node);

/// The launches that `preset:` names.
const yaml::NodePtr& presets();
/// A secret's file without the BOM and the line end that an editor adds. Throws InputError.
std::string readSecret(const std::filesystem::path& file);

}  // namespace sweepd
