#include "daemon/intake/planner.hpp"

#include <algorithm>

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

}  // namespace

Repository repositoryOf(const Config& config) {
  std::vector<std::filesystem::path> own{config.stateDir, config.file};
  append(own, config.secretFiles);
  for (const auto& cluster : config.clusters) {
    own.emplace_back(cluster.workDir);
    for (const auto& [variable, file] : cluster.secrets) own.push_back(file);
  }
  return Repository(config.repository, std::move(own));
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

PlannedSweep SweepPlanner::plan(const Config& config, SweepRequest request) {
  const Repository repository = repositoryOf(config);
  const auto commit = repository.resolve(request.ref);
  const ParsedRevision head = parse(config, commit);
  head.problems.throwIfErrors();
  const Catalog& catalog = *head.catalog;
  request.options.rules = config.rules.value_or(catalog.defaultRules());

  Problems problems;
  std::optional<std::string> baseCommit;
  std::vector<ChangelogEntry> entries;
  if (request.base) {
    baseCommit = findBaseCommit(repository, *request.base, commit);
    const auto pr = request.pr ? std::optional(request.pr->number()) : std::nullopt;
    entries = changelogEntries(*repository.open(baseCommit), *head.revision, std::nullopt, pr);
  } else {
    entries.push_back(entryOfKeys(catalog, request.keys, problems));
  }

  const auto baseCatalog = [&] {
    const ParsedRevision base = parse(config, baseCommit);
    base.problems.throwIfErrors();
    return base.catalog;
  };
  PlannedSweep planned{.revision = head.revision};
  collectProblems(problems, [&] {
    planned.draft = admit(config, catalog,
                          planEntries(catalog, baseCatalog, entries, request.options), request);
  });
  problems.throwIfErrors();

  SweepSpec& spec = planned.draft.sweep.spec;
  spec.commit = commit;
  spec.baseCommit = baseCommit;
  spec.revision = head.revision->name();
  return planned;
}

}  // namespace sweepd
