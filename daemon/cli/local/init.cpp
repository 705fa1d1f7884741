// A commented configuration, from runners.yaml and sinfo.
#include <iostream>

#include "daemon/cli/common/output.hpp"
#include "daemon/cli/local/commands.hpp"
#include "daemon/cli/local/init_clusters.hpp"
#include "daemon/config/config.hpp"
#include "daemon/git/repository.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::cli {
namespace {

constexpr auto kConfigText =
    R"(# Try it with `sweepd check`, then start `sweepd serve`.
# Relative paths start at this file's folder.
listen: 127.0.0.1:8470
state-dir: state  # on a local disk: SQLite cannot work over NFS
repository: {repository}
base-branch: main

clusters:
{clusters}
# The first launch that matches a point runs it.
launches:
{launches})";

constexpr auto kRecipeLaunchesText =
    R"(  # sweepd compiles each row's srt-slurm recipe. Its engines need a pool with a `container`.
  - preset: srt-recipe
  # InferenceX's own launcher, for what `sweepd check` says cannot be compiled. It needs `runner-names` on the pool.
  # - preset: inferencex-launcher
)";

constexpr auto kScriptLaunchesText =
    R"(  # InferenceX's single-node scripts, unchanged. Most of them need a pool with a `container`.
  - preset: inferencex-script
  # Its launchers, for recipes on several nodes. These need `runner-names` on the pool.
  - preset: inferencex-launcher
)";

constexpr auto kExampleLaunchText = R"(  - name: vllm
    match: {framework: vllm, multinode: false}
    services:
      - name: server
        command: exec vllm serve "$MODEL" --port "$PORT" --tensor-parallel-size "$TP"
        ready: {path: /health, completion: true, stall: 15m, limit: 3h}
    run: >-
      vllm bench serve --model "$MODEL" --port "$PORT" --max-concurrency "$CONC"
      --dataset-name random --random-input-len "$ISL" --random-output-len "$OSL"
      --num-prompts $((10 * CONC)) --save-result --result-filename "$RESULT_FILENAME.json"
)";

bool namesSrtRecipes(const Catalog& catalog) {
  return std::ranges::any_of(catalog.recipes(), [](const Recipe& recipe) {
    return std::ranges::any_of(recipe.deployments, [](const Deployment& row) {
      return row.laterKeys.contains("srt-recipe");
    });
  });
}

bool hasScriptsOfModels(const Catalog& catalog) {
  return std::ranges::any_of(catalog.tree().files(), [&](const auto& file) {
    return globMatch(catalog.root() + "benchmarks/single_node/*/*_*_*.sh", file.first) &&
           !mentions(file.first, "srt-slurm-recipes");
  });
}

std::string launchesText(const Catalog& catalog) {
  // A later format than this release can read has this folder too.
  const bool hasRecipes =
      namesSrtRecipes(catalog) || catalog.read("configs/srt-recipes/agentic.yaml");
  if (hasRecipes) {
    return kRecipeLaunchesText +
           std::string(hasScriptsOfModels(catalog) ? "  - preset: inferencex-script\n" : "");
  }
  return catalog.read("benchmarks/benchmark_lib.sh") ? kScriptLaunchesText : kExampleLaunchText;
}

std::string configText(const std::string& path) {
  const Repository repository(path);
  // A fault in some recipe is for `check` to report.
  Problems problems;
  const auto catalog =
      Catalog::load(repository.open(repository.resolve(std::nullopt)), {}, problems);
  if (catalog->recipes().empty() && catalog->brokenEntries().empty()) problems.throwIfErrors();

  return fmt::format(kConfigText, fmt::arg("repository", dump(fs::canonical(path).string())),
                     fmt::arg("clusters", clustersText(*catalog)),
                     fmt::arg("launches", launchesText(*catalog)));
}

}  // namespace

int init(const CommonOptions& options, const PathArguments& repository) {
  if (!fs::is_directory(repository.path)) throw InputError(repository.path + " is not a folder");
  const std::string file = options.config.value_or("sweepd.yaml");
  if (file == "-") {
    std::cout << configText(repository.path);
    return kSucceeded;
  }
  if (fs::exists(file)) throw InputError(file + " exists already; name another with --output");
  writeAtomically(fs::absolute(file), configText(repository.path), 0644);
  printLine(fmt::format("wrote {0}; try it with `sweepd check --config {0}`", file));
  return kSucceeded;
}

}  // namespace sweepd::cli
