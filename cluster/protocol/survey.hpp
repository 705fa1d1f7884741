#pragma once

#include "recipes/base/wire.hpp"

/// What `sweepd check --probe` asks of a job, and what the job answers.
namespace sweepd {

inline constexpr auto kSurveyFile = "artifacts/survey.json";

struct SurveyRequest {
  Strings paths;     ///< beyond the caches and the sources of mounts
  Strings programs;  ///< whose versions are wanted
  std::string networkInterface;

  static void fields(auto& self, auto&& field) {
    field("paths", self.paths);
    field("programs", self.programs);
    field("networkInterface", self.networkInterface);
  }
};

struct GpuFacts {
  std::string name;
  int64_t totalMib = 0;
  bool isBusy = false;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("totalMib", self.totalMib);
    field("isBusy", self.isBusy);
  }
};

struct PathFacts {
  bool exists = false;
  bool isWritable = false;
  int64_t freeBytes = 0;

  static void fields(auto& self, auto&& field) {
    field("exists", self.exists);
    field("isWritable", self.isWritable);
    field("freeBytes", self.freeBytes);
  }
};

/// What a command would find, on a node or in its container.
struct PlaceFacts {
  std::vector<GpuFacts> gpus;  ///< those of the job
  std::string gpuError;
  bool hasGpuTool = false;
  int64_t cpus = 0;
  int64_t cpusOfNode = 0;
  int64_t memoryMib = 0;
  int64_t memoryMibOfNode = 0;
  std::optional<int64_t> lockableKib;  ///< absent without a limit
  std::map<std::string, PathFacts> paths;
  Environment versions;  ///< of the programs that were found
  int64_t freePorts = 0;
  int64_t firstEphemeralPort = 0;
  int64_t lastEphemeralPort = 0;
  std::string ip;
  int port = 0;  ///< on which it waits for the other node
  std::string peerError;

  static void fields(auto& self, auto&& field) {
    field("gpus", self.gpus);
    field("gpuError", self.gpuError);
    field("hasGpuTool", self.hasGpuTool);
    field("cpus", self.cpus);
    field("cpusOfNode", self.cpusOfNode);
    field("memoryMib", self.memoryMib);
    field("memoryMibOfNode", self.memoryMibOfNode);
    field("lockableKib", self.lockableKib);
    field("paths", self.paths);
    field("versions", self.versions);
    field("freePorts", self.freePorts);
    field("firstEphemeralPort", self.firstEphemeralPort);
    field("lastEphemeralPort", self.lastEphemeralPort);
    field("ip", self.ip);
    field("port", self.port);
    field("peerError", self.peerError);
  }
};

struct NodeSurvey {
  std::string name;
  PlaceFacts host;
  std::optional<PlaceFacts> container;
  std::string containerError;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("host", self.host);
    field("container", self.container);
    field("containerError", self.containerError);
  }
};

}  // namespace sweepd
