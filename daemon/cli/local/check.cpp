// Every problem of the configuration, the recipes and the clusters, in one pass.
#include "daemon/cli/common/inputs.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/cli/local/check_cluster.hpp"
#include "daemon/cli/local/check_fleet.hpp"
#include "daemon/cli/local/commands.hpp"
#include "daemon/config/reading.hpp"
#include "daemon/intake/planner.hpp"
#include "recipes/base/format.hpp"
#include "recipes/matrix/selection.hpp"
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
  const Repository repository = repositoryOf(config);
  // People check before they commit, so the files count as they lie, where there are any.
  const bool hasFiles =
      fs::exists(config.repository / "configs") || fs::exists(config.repository / "inferencex-e2e");
  const auto commit = arguments.ref || !hasFiles ? repository.resolve(arguments.ref) : std::nullopt;
  return Catalog::load(repository.open(commit), config.extraFields, problems, config.nodeSizes());
}

void checkRecipes(const Config& config, const Catalog& catalog, const CheckArguments& arguments,
                  Problems& problems) {
  const Rules rules = catalog.rulesFor(config.rules);
  const Matrix rows = reviewCatalog(catalog, rules, problems);
  checkKeyPrefixes(catalog, arguments.modelPrefixes, rules, problems);
  if (config.file.empty()) {
    launchesFor(config, catalog, problems);
  } else {
    checkFleet(config, catalog, rows, problems);
  }
}

}  // namespace

int check(const CommonOptions& options, const CheckArguments& arguments) {
  Problems problems;
  const auto file = configToCheck(options, arguments);
  Config config = file ? loadConfig(*file, problems) : Config{.repository = "."};
  const bool triesClusters = problems.errors() == 0 && !arguments.offline;
  if (arguments.repository) config.repository = *arguments.repository;
  append(config.extraFields, arguments.extraFields);

  size_t recipes = 0;
  const bool lacksRepository = file && !fs::is_directory(config.repository);
  if (!lacksRepository) {
    collectProblems(problems, [&] {
      const auto catalog = catalogToCheck(config, arguments, problems);
      recipes = catalog->recipes().size();
      checkRecipes(config, *catalog, arguments, problems);
    });
  }
  if (triesClusters) {
    for (const auto& cluster : config.clusters) checkCluster(config, cluster, problems);
  }

  for (const auto& problem : problems.all()) printLine(problem.text());
  printLine(fmt::format("{} recipes: {} errors, {} warnings", recipes, problems.errors(),
                        problems.all().size() - problems.errors()));
  return problems.errors() > 0 ? kBadInput : kSucceeded;
}

}  // namespace sweepd::cli
