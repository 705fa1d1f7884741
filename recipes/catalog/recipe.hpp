#pragma once

#include "recipes/row/row.hpp"
#include "recipes/row/scenario.hpp"
#include "recipes/yaml/yaml.hpp"

namespace sweepd {

struct ConcurrencyRange {
  int64_t start = 1;
  int64_t end = 1;
};

/// One row of a `search-space`, with the settings of its block.
struct Deployment {
  Where where;
  Scenario scenario = Scenario::FixedLength;
  int64_t isl = 0;  ///< of a fixed-length block, as is `osl`
  int64_t osl = 0;
  double dramUtilization = 0;
  std::vector<int64_t> concList;
  std::optional<ConcurrencyRange> concRange;  ///< in place of the list
  WorkerShape shape;                          ///< on one node
  std::string specDecoding;
  Json prefill;  ///< as a row carries it; null on one node
  Json decode;
  std::optional<int64_t> numNodes;
  bool offloadsKvToDram = false;
  /// `kv-offload-backend`, `router`, `kv-p2p-transfer` and the declared extra fields.
  Json components;
  /// Row keys that August's rules lack: recipe paths and power switches.
  Json laterKeys;
  /// `spec`, `set` and `gpus` of a video row.
  Json video;

  [[nodiscard]] bool isAgentic() const { return scenario == Scenario::Agentic; }
  [[nodiscard]] bool isVideo() const { return scenario == Scenario::Video; }
};

/// One entry of a master config.
struct Recipe {
  std::string key;
  Where where;
  yaml::NodePtr source;
  std::string image;
  std::string model;
  std::string modelPrefix;
  std::string precision;
  std::string framework;
  std::string runner;
  bool multinode = false;
  bool disagg = false;
  bool laterFormat = false;  ///< it has a key that August's format lacks
  bool fragments = false;    ///< its srt-slurm recipes are laid over shared blocks
  bool statesGpus = false;   ///< its rows, and not its recipes, say how many GPUs a worker has
  std::vector<Deployment> deployments;  ///< fixed-length ones first
};

}  // namespace sweepd
