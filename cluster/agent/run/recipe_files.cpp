#include "cluster/agent/run/recipe_files.hpp"

#include <fmt/format.h>
#include "cluster/agent/decide/worker_command.hpp"
#include "cluster/agent/worker/output.hpp"
#include "cluster/process/child.hpp"
#include "cluster/process/environment.hpp"

namespace sweepd::agent {
namespace {

constexpr auto kConfigsOfRevision = "benchmarks/multi_node/srt-slurm-recipes/configs";
constexpr std::string_view kResultPrefix = "results_concurrency_";

// Only the variables may reach the output.
constexpr auto kSourceAndList =
    R"(for script; do [[ ! -f $script ]] || source "$script" >&2 || exit; done; env -0)";

void layOver(const fs::path& folder, const fs::path& destination) {
  if (!fs::is_directory(folder)) return;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const fs::path name = entry.path().filename();
    // A cache of gigabytes, which is mounted.
    if (name == fs::path(recipe_paths::kWheels).filename()) continue;
    fs::copy(entry.path(), destination / name,
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  }
}

}  // namespace

Folders makeRecipeFolders(const RecipeSpec& recipe, const fs::path& workspace) {
  Folders folders = foldersOfRecipe(recipe, workspace);
  const fs::path logs = folders.at(recipe_paths::kLogs);
  const fs::path configs = folders.at(recipe_paths::kConfigs);
  fs::create_directories(logs);
  fs::create_directories(configs / fs::path(recipe_paths::kWheels).filename());
  fs::create_directories(recipe.wheelCache);
  if (!recipe.powered.empty()) fs::create_directories(logs / "power/windows");

  for (const auto& checkout : recipe.srtSlurm) {
    layOver(workspace / checkout / "configs", configs);
    const fs::path benchmarks = workspace / checkout / "src/srtctl/benchmarks/scripts";
    if (fs::is_directory(benchmarks)) folders[recipe_paths::kBenchmarks] = benchmarks;
  }
  layOver(workspace / kConfigsOfRevision, configs);
  return folders;
}

Environment withSettings(const RecipeSpec& recipe, const fs::path& workspace, Environment env) {
  Environment before = withoutCredentials(currentEnvironment());
  overlay(before, env);
  Strings command{"bash", "--norc", "-c", kSourceAndList, "settings"};
  append(command, recipe.settingsScripts);
  const Finished listing = runCommand({command, before, workspace}, 60s);
  if (!listing.ok()) {
    throw std::runtime_error(fmt::format(
        "cannot source {}: {}", join(recipe.settingsScripts, " and "), listing.complaint()));
  }
  constexpr std::array kSetByBash{"_", "PWD", "OLDPWD", "SHLVL"};
  for (const auto& entry : split(listing.output, '\0')) {
    const size_t equals = entry.find('=');
    if (equals == std::string::npos) continue;
    const std::string name = entry.substr(0, equals);
    const std::string value = entry.substr(equals + 1);
    const bool isUnchanged = before.contains(name) && before.at(name) == value;
    if (!isUnchanged && !contains(kSetByBash, name) && !contains(recipe.fixedVariables, name)) {
      env[name] = value;
    }
  }
  return env;
}

void gatherResults(const fs::path& workspace, const std::string& stem) {
  const fs::path logs = workspace / recipe_paths::kLogsInWorkspace;
  const auto copy = [&](const fs::path& file, const std::string& name) {
    if (fs::is_regular_file(fs::symlink_status(file))) {
      fs::copy_file(file, workspace / name, fs::copy_options::skip_existing);
    }
  };
  for (const std::string& pattern :
       {stem + ".json", stem + "_conc*.json", std::string("eval_results/*.json")}) {
    for (const auto& file : expandGlob(logs, pattern)) copy(file, file.filename());
  }
  for (const auto& file : expandGlob(logs, fmt::format("*isl*osl*/{}*.json", kResultPrefix))) {
    const std::string folder = file.parent_path().filename();
    copy(file, fmt::format("{}_{}_conc{}", stem, folder,
                           file.filename().string().substr(kResultPrefix.size())));
  }
}

void writePowerPackage(const RecipeSpec& recipe, const std::vector<NodePower>& nodes,
                       const fs::path& workspace) {
  const fs::path folder = workspace / recipe_paths::kLogsInWorkspace / "power";
  std::map<std::string, Json> windows;
  for (const auto& file : expandGlob(folder, "windows/*.json")) {
    windows[file.filename()] =
        Json::parse(readFile(file, kMebibyte).value_or(""), nullptr, /*allow_exceptions=*/false);
  }
  const PowerPackage package = packagePower(recipe, nodes, windows);
  writeAtomically(folder / "samples.csv", package.samples, 0644);
  writeAtomically(folder / "manifest.json", dump(package.manifest, 2), 0644);
}

}  // namespace sweepd::agent
