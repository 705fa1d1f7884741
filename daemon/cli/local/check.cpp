// Every problem of the configuration, the recipes and the clusters, in one pass.
#include "daemon/cli/common/inputs.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/cli/local/check_chat.hpp"
#include "daemon/cli/local/check_cluster.hpp"
#include "daemon/cli/local/check_fleet.hpp"
#include "daemon/cli/local/check_pools.hpp"
#include "daemon/cli/local/check_probe.hpp"
#include "daemon/cli/local/commands.hpp"
#include "daemon/config/reading.hpp"
#include "daemon/intake/planner.hpp"
#include "recipes/base/format.hpp"
#include "recipes/matrix/selection.hpp"
#include "recipes/review/grouping.hpp"
#include "recipes/review/review.hpp"

namespace sweepd::cli {
namespace {

/// Recipes that are named by themselves are checked without the default configuration.
OptionalText configToCheck(const CommonOptions& options, const CheckArguments& arguments) {
  const bool namesRecipes = arguments.repository || !arguments.configFiles.empty();
  return namesRecipes ? options.config : findConfigFile(options);
}

std::shared_ptr<Catalog> catalogToCheck(const Config& config, const CheckArguments& arguments,
                                        Problems& problems) {
  if (!arguments.configFiles.empty()) {
    return catalogOfFiles(arguments.configFiles, std::nullopt, config.extraFields, problems);
  }
  if ((config.repository / "").parent_path().filename() == ".github") {
    throw InputError(kTooOldLayout);
  }
  const Repository repository = repositoryOf(config);
  // People check before they commit, so the files count as they lie, where there are any.
  const bool hasFiles =
      fs::exists(config.repository / "configs") || fs::exists(config.repository / "inferencex-e2e");
  const auto commit = arguments.ref || !hasFiles ? repository.resolve(arguments.ref) : std::nullopt;
  return Catalog::load(repository.open(commit), config.extraFields, problems, config.nodeSizes());
}

/// A sweep runs a commit, whatever lies in the working tree.
void checkCommit(const Config& config, const CheckArguments& arguments, Problems& problems) {
  const Repository repository = repositoryOf(config);
  if (!repository.isGit()) return;
  const auto commit = repository.open(repository.resolve(arguments.ref));
  collectProblems(problems, [&] { commit->requireComplete(); });
  if (arguments.ref) return;
  if (Catalog::masterFiles(*commit, Catalog::findRoot(*commit)).empty()) {
    problems.error(
        "HEAD has no master config, and a sweep runs what is committed; commit your files");
  } else if (!repository.uncommittedFiles().empty()) {
    problems.warn({}, "",
                  "this checked uncommitted changes, and a sweep runs HEAD; commit them, or check "
                  "with --ref HEAD");
  }
}

struct CheckedRecipes {
  size_t count = 0;
  std::optional<FleetFit> fit;
};

CheckedRecipes checkRecipes(const Config& config, const CheckArguments& arguments,
                            Problems& problems) {
  const auto catalog = catalogToCheck(config, arguments, problems);
  CheckedRecipes checked{.count = catalog->recipes().size()};
  const Rules rules = catalog->rulesFor(config.rules);
  const Matrix rows = reviewCatalog(*catalog, rules, problems);
  checkKeyPrefixes(*catalog, arguments.modelPrefixes, rules, problems);
  if (config.file.empty()) {
    launchesFor(config, *catalog, problems);
    return checked;
  }
  checked.fit = checkFleet(config, *catalog, rows, problems);
  if (arguments.configFiles.empty()) {
    collectProblems(problems, [&] { checkCommit(config, arguments, problems); });
  }
  return checked;
}

void printVerdict(const CheckedRecipes& recipes, const Problems& problems, bool listsAll) {
  constexpr size_t kUsualOfKind = 3;
  for (const auto& line : groupedLines(problems.all(), listsAll ? SIZE_MAX : kUsualOfKind)) {
    printLine(line);
  }
  if (recipes.fit && problems.errors() == 0 && recipes.fit->submittable < recipes.count) {
    printLine(
        fmt::format("Only {} of the recipes can be submitted whole; the warnings name the others.",
                    recipes.fit->submittable));
  }
  const auto errors = std::ranges::count_if(problems.all(), &Problem::fatal);
  printLine(fmt::format("{} recipes: {} errors, {} warnings", recipes.count, errors,
                        std::ssize(problems.all()) - errors));
}

}  // namespace

int check(const CommonOptions& options, const CheckArguments& arguments) {
  Problems problems;
  const auto file = configToCheck(options, arguments);
  if (arguments.probes && !file) {
    throw InputError("--probe needs a configuration; name one with --config");
  }
  Config config = file ? loadConfig(*file, problems) : Config{.repository = "."};
  const bool isReadable = problems.errors() == 0;
  if (arguments.repository) config.repository = *arguments.repository;
  append(config.extraFields, arguments.extraFields);

  CheckedRecipes recipes;
  const bool lacksRepository = file && !fs::is_directory(config.repository);
  if (!lacksRepository) {
    collectProblems(problems, [&] { recipes = checkRecipes(config, arguments, problems); });
  }
  if (isReadable) checkPoolSettings(config, problems);
  if (isReadable && file) checkChatSettings(config, problems);
  if (isReadable && !arguments.offline) checkChatCredentials(config, problems);

  std::vector<const Pool*> toProbe;
  for (const auto& cluster : config.clusters) {
    if (isReadable && !arguments.offline) append(toProbe, checkCluster(config, cluster, problems));
  }
  if (arguments.probes) {
    probePools(config, toProbe, recipes.fit.value_or(FleetFit{}), arguments, problems);
  }

  printVerdict(recipes, problems, arguments.listsAll);
  return problems.errors() > 0 ? kBadInput : kSucceeded;
}

}  // namespace sweepd::cli
