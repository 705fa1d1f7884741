#pragma once

#include "recipes/base/problems.hpp"
#include "recipes/base/wire.hpp"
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
  Strings logs;                ///< globs of the log files that a script writes in its workspace
  std::vector<int64_t> ports;  ///< fixed ones, on which a script's server may listen
};

struct Service {
  std::string name;
  std::string command;
  std::optional<WorkerRole> role;  ///< without one, it has one instance and no GPUs
  Strings ports;
  std::map<std::string, int> portSpans;  ///< for the names that stand for more than one
  Strings srunArguments;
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

/// What a launch does with the row's srt-slurm recipe.
enum class RecipeUse { Compile, Srtctl };

constexpr auto namesOf(RecipeUse /*tag*/) {
  return std::to_array<Named<RecipeUse>>(
      {{RecipeUse::Compile, "compile"}, {RecipeUse::Srtctl, "srtctl"}});
}

/// A file that a job needs, and that the revision is not known to hold.
struct NeededFile {
  static constexpr std::string_view kInSrtSlurm = "srt-slurm:";

  std::string description;
  /// Any one will do. A path starts at the project's root, or after kInSrtSlurm in srt-slurm.
  Strings paths;

  static void fields(auto& self, auto&& field) {
    field("description", self.description);
    field("paths", self.paths);
  }
};

/// One point's recipe, as its sweep freezes it.
struct BoundRecipe {
  std::string reference;  ///< the path, with the selector of the variant
  /// In the shape of schema 2, with the row's values and its acceptance length written in.
  Json content;
  Environment
      fabric;  ///< what the revision's runners.yaml gives for the `@fabric` values left in it
  std::optional<double> acceptanceLength;
  Strings otherImages;
  std::vector<NeededFile> neededFiles;

  static void fields(auto& self, auto&& field) {
    field("reference", self.reference);
    field("content", self.content);
    field("fabric", self.fabric);
    field("acceptanceLength", self.acceptanceLength);
    field("otherImages", self.otherImages);
    field("neededFiles", self.neededFiles);
  }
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
  std::optional<RecipeUse> recipeUse;
  std::optional<BoundRecipe> recipe;  ///< only in the launch of one point
  Json definition;                    ///< with its preset laid in, as a sweep freezes it

  [[nodiscard]] bool matches(const std::string& key, const Row& row) const;
  [[nodiscard]] bool hasRoles() const;
  [[nodiscard]] bool compilesRecipe() const { return recipeUse == RecipeUse::Compile; }
  /// Null unless this is the launch of one point, and compiles its recipe.
  [[nodiscard]] const BoundRecipe* recipeToCompile() const {
    return compilesRecipe() && recipe ? &*recipe : nullptr;
  }
  [[nodiscard]] const Service& service(const std::string& serviceName) const;
  /// The client's command.
  [[nodiscard]] const std::string& commandFor(PointKind kind) const;
};

}  // namespace sweepd
