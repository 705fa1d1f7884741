#include "daemon/intake/planner.hpp"

#include <algorithm>
#include "daemon/intake/uncommitted.hpp"
#include "recipes/base/format.hpp"
#include "recipes/changelog/given_rows.hpp"

namespace sweepd {
namespace {

constexpr size_t kRememberedRevisions = 4;

/// An unknown key is reported together with all that keeps the others from running.
ChangelogEntry entryOfKeys(const Catalog& catalog, const Strings& keys, Problems& problems) {
  ChangelogEntry entry;
  for (const auto& key : keys) {
    const bool isKnown = collectProblems(problems, [&] { std::ignore = catalog.resolve({key}); });
    if (isKnown) entry.keys.push_back(key);
  }
  if (entry.keys.empty()) problems.throwIfErrors();
  return entry;
}

std::string findBaseCommit(const Repository& repository, const std::string& base,
                           const std::optional<std::string>& head) {
  if (!head) {
    throw InputError(
        "`base` needs a git repository, and this one is a plain folder; name recipes with `keys`");
  }
  const auto shared = repository.mergeBase(repository.resolve(base).value_or(""), *head);
  if (!shared) throw InputError("`" + base + "` shares no history with the revision");
  return *shared;
}

/// One for each broken entry, up to a number that a reply can bear.
std::vector<Problem> warningsOfBrokenEntries(const Catalog& catalog) {
  constexpr size_t kMostNamed = 10;
  const auto& broken = catalog.brokenEntries();
  std::vector<Problem> warnings;
  for (size_t i = 0; i < std::min(broken.size(), kMostNamed); ++i) {
    Problem first = broken[i].errors.at(0);
    first.fatal = false;
    first.message += " (this request does not select the entry)";
    warnings.push_back(first);
  }
  if (broken.size() > kMostNamed) {
    warnings.push_back(
        {.fatal = false,
         .message = fmt::format("{} more entries are broken; `sweepd check` lists them",
                                broken.size() - kMostNamed)});
  }
  return warnings;
}

Draft admitGivenRows(const Config& config, const Catalog& catalog, const Json& printed,
                     SweepRequest request, const Overflow& overflow) {
  // Only the latest rules know that key, and the masters may be past reading.
  if (mentions(dump(printed), R"("gpus-per-worker":)")) request.options.rules = Rules::November2026;
  const GivenRows rows(catalog, printed, request.options);
  request.body.setRowCount(rows.plan().throughput.size() + rows.plan().evals.size());
  return admit(config, catalog, rows.plan(), request, overflow);
}

}  // namespace

void ParsedRevision::requireReadable() const {
  std::set<std::string> ofEntries;
  for (const auto& entry : catalog->brokenEntries()) {
    for (const auto& problem : entry.errors) ofEntries.insert(problem.text());
  }
  const auto isOfWholeFile = [&](const Problem& problem) {
    return problem.fatal && !ofEntries.contains(problem.text());
  };
  if (std::ranges::any_of(problems.all(), isOfWholeFile)) problems.throwIfErrors();
}

Repository repositoryOf(const Config& config) {
  std::vector<std::filesystem::path> own{config.stateDir, config.file};
  append(own, config.secretFiles);
  for (const auto& cluster : config.clusters) {
    own.emplace_back(cluster.workDir);
    for (const auto& [variable, file] : cluster.secrets) own.push_back(file);
  }
  return Repository(config.repository, std::move(own));
}

bool changesChangelog(const Repository& repository, const std::string& base,
                      const std::string& head) {
  const auto changelogAt = [&](const std::string& commit) {
    const auto revision = repository.open(commit);
    return revision->read(Catalog::findRoot(*revision) + "perf-changelog.yaml");
  };
  const auto fork = repository.mergeBase(base, head);
  return fork && changelogAt(*fork) != changelogAt(head);
}

ParsedRevision SweepPlanner::parse(const Config& config, const std::optional<std::string>& commit) {
  const std::scoped_lock lock(mutex_);
  const Repository repository = repositoryOf(config);
  ParsedRevision parsed;
  // A folder must be read to learn whether it changed.
  if (!commit) parsed.revision = repository.open(std::nullopt);
  const std::string name = commit ? *commit : parsed.revision->name();
  const std::string key =
      dump({config.repository.string(), config.extraFields, config.nodeSizes(), name});
  if (const auto known = std::ranges::find(recent_, key, &Remembered::key);
      known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
    return known->parsed;
  }

  if (commit) parsed.revision = repository.open(commit);
  parsed.catalog =
      Catalog::load(parsed.revision, config.extraFields, parsed.problems, config.nodeSizes());
  logger_.debug("revision parsed", {{"revision", name}});
  recent_.push_front({key, parsed});
  if (recent_.size() > kRememberedRevisions) recent_.pop_back();
  return parsed;
}

Draft SweepPlanner::planFromMasters(const Config& config, const ParsedRevision& head,
                                    const std::optional<std::string>& baseCommit,
                                    const SweepRequest& request, const Overflow& overflow) {
  const Catalog& catalog = *head.catalog;
  Problems problems;
  std::vector<ChangelogEntry> entries;
  if (baseCommit) {
    const auto pr = request.pr ? std::optional(request.pr->number()) : std::nullopt;
    const Repository repository = repositoryOf(config);
    const auto mergedHead = request.body.mergedHead();
    entries = changelogEntries(*repository.open(baseCommit),
                               mergedHead ? *repository.open(mergedHead) : *head.revision,
                               std::nullopt, pr);
  } else {
    entries.push_back(entryOfKeys(catalog, request.keys, problems));
  }

  const auto baseCatalog = [&] {
    const ParsedRevision base = parse(config, baseCommit);
    base.requireReadable();
    return base.catalog;
  };
  const RowSource rows = [&](const MatrixSink& sink) {
    planEntries(catalog, baseCatalog, entries, request.options, sink);
  };
  Draft draft;
  collectProblems(problems, [&] { draft = admit(config, catalog, rows, request, overflow); });
  problems.throwIfErrors();
  append(draft.warnings, warningsOfBrokenEntries(catalog));
  return draft;
}

PlannedSweep SweepPlanner::plan(const Config& config, const SweepRequest& request,
                                const Overflow& overflow) {
  const Repository repository = repositoryOf(config);
  const auto commit = repository.resolve(request.ref);
  if (!commit) return planAt(config, commit, request, overflow);
  try {
    PlannedSweep planned = planAt(config, commit, request, overflow);
    if (const auto notice = describeUncommitted(repository, *commit, request, &planned.draft)) {
      planned.draft.warnings.push_back({.fatal = false, .message = *notice});
    }
    return planned;
  } catch (const InputError& error) {
    auto problems = error.problems();
    if (const auto notice = describeUncommitted(repository, *commit, request, nullptr))
      problems.push_back({.message = *notice});
    throw InputError(std::move(problems));
  }
}

PlannedSweep SweepPlanner::planAt(const Config& config, const std::optional<std::string>& commit,
                                  SweepRequest request, const Overflow& overflow) {
  const Repository repository = repositoryOf(config);
  const ParsedRevision head = parse(config, commit);
  if (!request.rows) head.requireReadable();
  request.options.rules = head.catalog->rulesFor(config.rules);
  const auto withEntries = request.body.mergedHead() ? request.body.mergedHead() : commit;
  const auto baseCommit =
      request.base ? std::optional(findBaseCommit(repository, *request.base, withEntries))
                   : std::nullopt;

  PlannedSweep planned{.revision = head.revision};
  planned.draft = request.rows
                      ? admitGivenRows(config, *head.catalog, *request.rows, request, overflow)
                      : planFromMasters(config, head, baseCommit, request, overflow);
  SweepSpec& spec = planned.draft.sweep.spec;
  spec.commit = commit;
  spec.baseCommit = baseCommit;
  spec.revision = head.revision->name();
  return planned;
}

}  // namespace sweepd
