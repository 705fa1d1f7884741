#pragma once

#include "recipes/base/text.hpp"
#include "recipes/base/wire.hpp"

/// What the recipe compiler and the agent agree on. What only a running job knows stands in a
/// program's arguments, variables and files as a placeholder, which the agent replaces.
namespace sweepd {

namespace placeholders {

inline std::string port(const std::string& name) { return "<port:" + name + ">"; }
inline std::string host(int64_t node) { return "<host:" + std::to_string(node) + ">"; }
inline std::string ip(int64_t node) { return "<ip:" + std::to_string(node) + ">"; }
inline constexpr auto kLogs = "<logs>";
/// A folder on the node's own disk, which no other attempt uses.
inline constexpr auto kScratch = "<scratch>";
/// The last part of the model's path on the host, or of its id.
inline constexpr auto kModelName = "<model-dir>";
inline constexpr auto kRandom = "<random>";

}  // namespace placeholders

/// Where a recipe's programs expect things.
namespace recipe_paths {

/// Where a node has no copy of the model, a value that is just this becomes the model's id.
inline constexpr auto kModel = "/model";
inline constexpr auto kLogs = "/logs";
inline constexpr auto kWorkspace = "/infmax-workspace";
inline constexpr auto kConfigs = "/configs";
inline constexpr auto kBenchmarks = "/srtctl-benchmarks";
inline constexpr auto kWheels = "/configs/dynamo-wheels";
/// The folder of the workspace that programs see as kLogs.
inline constexpr auto kLogsInWorkspace = "LOGS";

}  // namespace recipe_paths

/// The ports behind one placeholder, which stands for the number at offset 0.
struct PortBlock {
  std::string name;
  std::vector<int64_t> nodes;  ///< in rising order; the numbers are the same on all
  std::vector<int> offsets;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("nodes", self.nodes);
    field("offsets", self.offsets);
  }
};

/// How one process of a compiled recipe is started.
struct Program {
  std::string role;  ///< as srt-slurm names it
  Strings argv;
  Strings unset;
  Strings before;        ///< the names of the scripts that run first, in the same container
  std::string preamble;  ///< shell text of the recipe's own, which runs after those
  std::vector<int64_t> nodes;
  int64_t mpiTasks = 0;  ///< over all its nodes; 0 for a plain process
  /// Its arguments name its GPUs, so it sees all of the job's.
  bool picksOwnGpus = false;
  bool runsOnHost = false;
  std::string image;        ///< empty for the row's
  std::string port;         ///< the placeholder of the one that is watched
  bool isEntrance = false;  ///< the client dials it
  Strings srunArguments;

  static void fields(auto& self, auto&& field) {
    field("role", self.role);
    field("argv", self.argv);
    field("unset", self.unset);
    field("before", self.before);
    field("preamble", self.preamble);
    field("nodes", self.nodes);
    field("mpiTasks", self.mpiTasks);
    field("picksOwnGpus", self.picksOwnGpus);
    field("runsOnHost", self.runsOnHost);
    field("image", self.image);
    field("port", self.port);
    field("isEntrance", self.isEntrance);
    field("srunArguments", self.srunArguments);
  }
};

}  // namespace sweepd
