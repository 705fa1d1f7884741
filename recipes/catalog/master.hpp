#pragma once

#include "recipes/yaml/fields.hpp"

namespace sweepd {

/// One row of a `search-space`, with the settings of its block.
struct Deployment {
  Where where;
  bool agentic = false;
  int64_t isl = 0;
  int64_t osl = 0;
  double dramUtilization = 0;
  std::vector<int64_t> concList;
  int64_t concStart = 0;
  int64_t concEnd = 0;
  int64_t tp = 1;
  int64_t pp = 1;
  int64_t dcp = 1;
  int64_t pcp = 1;
  int64_t ep = 1;
  bool dpAttention = false;
  std::string specDecoding;
  Json prefill;  ///< as a row carries it; null on one node
  Json decode;
  int64_t numNodes = 0;
  std::string kvOffloading;
  Json components;  ///< `kv-offload-backend`, `router`, `kv-p2p-transfer` and the declared extra
                    ///< fields
  Json laterKeys;   ///< row keys that August's rules lack: recipe paths and power switches
};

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
  bool laterFormat = false;
  bool fragments = false;  ///< F4: its srt-slurm recipes are laid over shared blocks
  size_t videoBlocks = 0;
  std::vector<Deployment> deployments;  ///< fixed-length ones first
};

/// The recipes of one master config, in order. Those with errors are reported and left out.
std::vector<Recipe> parseMaster(std::string_view text, const std::string& file,
                                const Strings& extraFields, Problems& problems);

/// GPUs of one worker of a `prefill` or `decode` block.
int64_t workerGpus(const Json& worker);

}  // namespace sweepd
