// A commented configuration, from runners.yaml and sinfo.
#include <iostream>

#include "daemon/app/host.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/cli/local/commands.hpp"
#include "daemon/cli/local/init_clusters.hpp"
#include "daemon/cli/local/init_starter.hpp"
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
{extra}
clusters:
{clusters}
{launches})";

constexpr auto kLaunchesHeading = "# The first launch that matches a point runs it.\nlaunches:\n";

constexpr auto kScriptLaunchText =
    R"(  # These images keep their engine under /workspace, which the checkout would hide.
  - preset: inferencex-script
    workspace: /ix
    match:
      image: ["*deepseek-v4-hopper*", "*deepseek-v4-blackwell*", "*deepseek-v4-bw-ultra*", "*deepseek-v4-b300*", "*sglang-b300*"]
  # InferenceX's single-node scripts, unchanged. Most of them need a pool with a `container`.
  - preset: inferencex-script
)";

constexpr auto kRecipeLaunchesText =
    R"(  # sweepd compiles each row's srt-slurm recipe. Its engines need a pool with a `container`.
  - preset: srt-recipe
  # InferenceX's own launcher, for what `sweepd check` says cannot be compiled. It needs `runner-names` on the pool.
  # - preset: inferencex-launcher
)";

constexpr auto kLauncherLaunchText =
    R"(  # Its launchers, for recipes on several nodes. These need `runner-names` on the pool.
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
  const std::string heading = kLaunchesHeading;
  if (hasRecipes) {
    return heading + kRecipeLaunchesText + (hasScriptsOfModels(catalog) ? kScriptLaunchText : "");
  }
  if (catalog.read("benchmarks/benchmark_lib.sh")) {
    return heading + kScriptLaunchText + kLauncherLaunchText;
  }
  return heading + kExampleLaunchText;
}

std::string configText(const InitArguments& arguments, const ClusterWishes& wishes,
                       const Catalog& catalog) {
  const std::string launches = arguments.starter
                                   ? "# The launch is in the repository, in sweepd/launches.yaml.\n"
                                   : launchesText(catalog);
  return fmt::format(
      kConfigText, fmt::arg("repository", dump(fs::canonical(arguments.repository).string())),
      fmt::arg("extra", arguments.extraFields.empty()
                            ? ""
                            : "extra-fields: " + dump(arguments.extraFields) + "\n"),
      fmt::arg("clusters", clustersText(catalog, wishes)), fmt::arg("launches", launches));
}

std::string configForCheckout(const InitArguments& arguments) {
  if (!fs::is_directory(arguments.repository)) {
    throw InputError(arguments.repository + " is not a folder");
  }
  const Repository repository(arguments.repository);
  // A fault in some recipe is for `check` to report.
  Problems problems;
  const auto catalog = Catalog::load(repository.open(repository.resolve(std::nullopt)),
                                     arguments.extraFields, problems);
  if (catalog->recipes().empty() && catalog->brokenEntries().empty()) problems.throwIfErrors();
  if (!catalog->brokenEntries().empty()) {
    printNotice("warning: some recipes are broken, and `sweepd check` says why");
  }
  return configText(arguments, {}, *catalog);
}

std::string configForStarter(const InitArguments& arguments, Starter starter) {
  writeStarter(starter, arguments.repository);
  ClusterWishes wishes{.servesEveryRunner = true};
  if (starter == Starter::LlamaCpp) {
    // Its client is a program of this host, which no image holds.
    wishes.allowsContainer = false;
    wishes.env["SWEEPD_CLIENT"] = programsFolder() / "sweepd-sim";
  }
  Problems problems;
  return configText(arguments, wishes,
                    Catalog(openFolder(arguments.repository), "", {}, std::nullopt, {}, problems));
}

}  // namespace

int init(const CommonOptions& options, const InitArguments& arguments) {
  const std::string file = options.config.value_or("sweepd.yaml");
  if (file != "-" && fs::exists(file)) {
    throw InputError(file + " exists already; name another with --output");
  }
  if (const fs::path folder = fs::absolute(file).parent_path(); !fs::is_directory(folder)) {
    throw InputError("cannot write " + file + ": there is no folder " + folder.string());
  }
  const auto starter = parseEnum<Starter>(arguments.starter.value_or(""));
  const std::string text =
      starter ? configForStarter(arguments, *starter) : configForCheckout(arguments);
  if (file == "-") {
    std::cout << text;
    return kSucceeded;
  }
  writeAtomically(fs::absolute(file), text, 0644);
  if (starter) {
    printLine("name your model in " + (fs::path(arguments.repository) / kStarterRecipes).string());
  }
  printLine(fmt::format("wrote {0}; try it with `sweepd check --config {0}`", file));
  return kSucceeded;
}

}  // namespace sweepd::cli
