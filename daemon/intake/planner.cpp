#include "daemon/intake/planner.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "api/log.hpp"
#include "daemon/loop/engine.hpp"

namespace sweepd {
namespace {

constexpr size_t kRememberedRevisions = 4;

}  // namespace

Repository repositoryOf(const Config& config) {
  std::vector<fs::path> ours{config.stateDir, config.file};
  for (const auto& cluster : config.clusters) {
    ours.emplace_back(cluster.workDir);
    for (const auto& [name, file] : cluster.secrets) ours.push_back(file);
  }
  ours.insert(ours.end(), config.secretFiles.begin(), config.secretFiles.end());
  return Repository(config.repository, ours);
}

Planner::Parsed Planner::parse(const Config& config, const std::string& commit) {
  const std::scoped_lock lock(mutex_);
  Parsed parsed;
  // A folder must be read to learn whether it changed.
  if (commit.empty()) parsed.revision = repositoryOf(config).open("");
  const std::string key = dump({config.repository.string(), config.extraFields, config.nodeSizes(),
                                commit.empty() ? parsed.revision->id() : commit});
  if (const auto known = std::ranges::find(recent_, key, &std::pair<std::string, Parsed>::first);
      known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
    return known->second;
  }
  if (!parsed.revision) parsed.revision = repositoryOf(config).open(commit);
  parsed.catalog =
      Catalog::load(parsed.revision, config.extraFields, parsed.problems, config.nodeSizes());
  log::debug("revision parsed", {{"revision", parsed.revision->id()}});
  recent_.emplace_front(key, parsed);
  if (recent_.size() > kRememberedRevisions) recent_.pop_back();
  return parsed;
}

Planned Planner::plan(const Config& config, const Json& body) {
  SweepRequest request = parseSweepRequest(body);
  const Repository repository = repositoryOf(config);
  const std::string commit = repository.resolve(request.ref);
  const Parsed head = parse(config, commit);
  head.problems.throwIfErrors();
  request.options.rules = config.rules.value_or(head.catalog->defaultRules());

  std::string base;
  std::vector<ChangelogEntry> entries;
  Problems problems;
  if (request.base.empty()) {
    // An unknown key is reported together with all that keeps the others from running.
    std::erase_if(request.keys, [&](const auto& key) {
      return !collectProblems(problems, [&] { std::ignore = head.catalog->resolve({key}); });
    });
    if (request.keys.empty()) problems.throwIfErrors();
    entries.push_back({.keys = request.keys});
  } else {
    if (!repository.isGit()) {
      throw InputError(
          "`base` needs a git repository, and this one is a plain folder; name recipes with "
          "`keys`");
    }
    base = repository.mergeBase(repository.resolve(request.base), commit);
    if (base.empty()) {
      throw InputError("`" + request.base + "` shares no history with the revision");
    }
    entries = changelogEntries(*repository.open(base), *head.revision, "", request.pr);
  }
  const auto before = [&] {
    const Parsed parsed = parse(config, base);
    parsed.problems.throwIfErrors();
    return parsed.catalog;
  };
  Planned planned{{}, head.revision};
  collectProblems(problems, [&] {
    planned.draft = admit(config, *head.catalog,
                          planEntries(*head.catalog, before, entries, request.options), request);
  });
  problems.throwIfErrors();
  Sweep& sweep = planned.draft.sweep;
  sweep.commit = commit;
  sweep.baseCommit = base;
  sweep.revision = head.revision->id();
  sweep.request = body;
  return planned;
}

void freeze(const Config& config, const Revision& revision) {
  const fs::path frozen = revisionsFolder(config) / revision.id();
  if (fs::is_directory(frozen)) return;
  const fs::path partial = frozen.string() + ".part";
  fs::remove_all(partial);
  fs::create_directories(partial);
  try {
    revision.copyTo(partial);
    // The sweep that names the copy is durable, so the copy must be too.
    const Fd folder(open(partial.c_str(), O_RDONLY | O_CLOEXEC));
    if (syncfs(folder.get()) != 0) throwErrno("cannot write " + partial.string());
    fs::rename(partial, frozen);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
    throw;
  }
}

}  // namespace sweepd
