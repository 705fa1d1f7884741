#include "daemon/commands.hpp"

#include "api/clock.hpp"
#include "api/log.hpp"
#include "api/signing.hpp"
#include "cluster/site/site.hpp"
#include "daemon/intake/reuse.hpp"
#include "daemon/loop/retention.hpp"
#include "store/access.hpp"
#include "store/fleet.hpp"

namespace sweepd {

void DaemonCommands::audited(const Caller& caller, const std::string& action,
                             const std::string& target, const std::string& detail,
                             const std::function<void(Ledger&)>& change) {
  engine_.write([&](Ledger& ledger) {
    change(ledger);
    store::audit(ledger.db, {0, ledger.now, caller.audited(), action, target, detail});
    ledger.note(action + " " + target, {{"actor", caller.name}});
  });
  engine_.wake();
}

void DaemonCommands::write(const std::function<void(Database&)>& change) {
  engine_.write([&](Ledger& ledger) { change(ledger.db); });
}

Json DaemonCommands::reuse(const Json& request, const Caller& caller) {
  return reuseSweep(intake_, request, caller);
}

void DaemonCommands::cancel(int64_t sweepId, int64_t pointId, const Caller& caller) {
  const std::string name =
      pointId > 0 ? "point " + std::to_string(pointId) : "sweep " + std::to_string(sweepId);
  audited(caller, "cancel", name, "", [&](Ledger& ledger) {
    auto sweep = findOrRefuse<Sweep>(ledger.db, sweepId);
    auto point = ledger.db.find<Point>(pointId);
    const std::string& state = point ? point->state : sweep.state;
    if (state == state::kCancelled) return;
    if (point ? !point->live() : !sweep.active()) {
      throw Refusal(409, name + " has already ended as " + state);
    }
    if (point) return ledger.finish(*point, state::kCancelled, "cancelled by " + caller.name);
    ledger.cancelSweep(sweep, "cancelled by " + caller.name);
  });
}

void DaemonCommands::publish(int64_t sweepId, const Caller& caller) {
  const std::string name = "sweep " + std::to_string(sweepId);
  audited(caller, "publish", name, "", [&](Ledger& ledger) {
    auto sweep = findOrRefuse<Sweep>(ledger.db, sweepId);
    if (sweep.state != state::kSucceeded) {
      throw Refusal(409, name + " is " + sweep.state +
                             ", and only a sweep that succeeded is published; reuse it with "
                             "`partial` to publish a part");
    }
    if (sweep.simulated) {
      throw Refusal(409, name + " has simulated results, which are never published");
    }
    if (sweep.scope == "agentx-fast") {
      throw Refusal(409, name + " is agentx-fast, a smoke test whose results are never published");
    }
    if (sweep.publishedAt == 0) sweep.publishedAt = ledger.now;
    ledger.db.save(sweep);
  });
}

void DaemonCommands::hold(const std::string& kind, const std::string& name, const std::string& mode,
                          const std::string& reason, const Caller& caller) {
  const std::string verb = mode == "paused" ? "pause" : "drain";
  audited(caller, mode.empty() ? "resume" : verb, kind + " " + name, reason, [&](Ledger& ledger) {
    if (kind == "pool" ? ledger.config.pool(name) == nullptr
                       : ledger.config.cluster(name) == nullptr) {
      throw Refusal(404, "there is no " + kind + " `" + name + "`");
    }
    if (mode.empty()) return store::clearHold(ledger.db, kind + ":" + name);
    store::setHold(ledger.db, {.scope = kind + ":" + name,
                               .mode = mode,
                               .reason = reason.empty() ? "by " + caller.name : reason});
    for (const auto& pool : ledger.config.pools) {
      if (mode == "draining" && (kind == "pool" ? pool.name : pool.cluster) == name) {
        ledger.withdrawPending(pool.name);
      }
    }
  });
}

void DaemonCommands::quarantine(Quarantine quarantine, int64_t durationMs, const Caller& caller) {
  audited(caller, "quarantine", "node " + quarantine.node, quarantine.reason, [&](Ledger& ledger) {
    const Pool* pool = ledger.config.pool(quarantine.pool);
    if (quarantine.pool.empty()) pool = poolOfNode(ledger.config, quarantine.node);
    if (pool == nullptr) {
      throw Refusal(quarantine.pool.empty() ? 400 : 404,
                    quarantine.pool.empty() ? "say with `pool` which pool the node is in"
                                            : "there is no pool `" + quarantine.pool + "`");
    }
    if (!pool->slurm) {
      throw Refusal(409, "the pool `" + pool->name + "` is this one host; pause it instead");
    }
    quarantine.pool = pool->name;
    quarantine.until = durationMs > 0 ? ledger.now + durationMs : 0;
    store::clearNode(ledger.db, quarantine.pool, quarantine.node);
    ledger.db.save(quarantine);
    ledger.withdrawPending(quarantine.pool);
  });
}

void DaemonCommands::reload(const Caller& caller) {
  const std::scoped_lock turn(reloading_);
  const auto old = engine_.config();
  Problems problems;
  Config config = loadConfig(old->file, problems);
  problems.throwIfErrors();
  if (config.stateDir != old->stateDir) throw InputError("a change of `state-dir` takes a restart");
  if (config.api.address != old->api.address || config.api.port != old->api.port ||
      config.api.keyFile.empty() != old->api.keyFile.empty()) {
    throw InputError("a change of `listen`, or turning `tls` on or off, takes a restart");
  }
  adopt_(config);
  engine_.reconfigure(std::move(config));
  log::configure(engine_.config()->logFormat, engine_.config()->logLevel);
  audited(caller, "reload", old->file, "", [](Ledger&) {});
}

std::string DaemonCommands::backup(const Caller& caller) {
  const fs::path folder = engine_.config()->stateDir / "backups";
  const fs::path file =
      folder / ("sweepd-" + replaceAll(textOf(timestamp(engine_.world.now())), ":", "") + ".db");
  fs::create_directories(folder);
  Database(databaseFile(*engine_.config()), Database::Access::Read).backupTo(file);
  audited(caller, "backup", file, "", [](Ledger&) {});
  return file;
}

std::shared_ptr<const ApiSettings> DaemonCommands::settings() {
  const auto config = engine_.config();
  return {config, &config->api};
}

Json DaemonCommands::recipes(const std::string& ref) {
  const auto config = engine_.config();
  const Planner::Parsed parsed = intake_.planner.parse(*config, repositoryOf(*config).resolve(ref));
  parsed.problems.throwIfErrors();
  Json items = Json::array();
  for (const auto& recipe : parsed.catalog->recipes()) {
    const bool served = std::ranges::any_of(
        config->pools, [&](const Pool& pool) { return pool.serves(recipe.runner); });
    items.push_back({{"key", recipe.key},
                     {"model", recipe.model},
                     {"framework", recipe.framework},
                     {"precision", recipe.precision},
                     {"runner", recipe.runner},
                     {"multinode", recipe.multinode},
                     {"served", served}});
  }
  return items;
}

std::vector<AttemptFile> DaemonCommands::listFiles(const Attempt& attempt) {
  auto entries = attempt.keptBytes < 0 ? engine_.backend(attempt.cluster)->list(attempt.token)
                                       : std::vector<FileEntry>{};
  if (entries.empty()) entries = listAttemptFiles(keptFolder(*engine_.config(), attempt.id));
  std::vector<AttemptFile> files;
  files.reserve(entries.size());
  for (const auto& entry : entries) files.push_back({entry.name, entry.size});
  return files;
}

AttemptFile DaemonCommands::readFile(const Attempt& attempt, const std::string& name,
                                     int64_t offset, size_t length) {
  // The folder may have been copied and discarded since the attempt was read.
  FilePiece piece =
      attempt.keptBytes < 0
          ? engine_.backend(attempt.cluster)->read(attempt.token, name, offset, length)
          : FilePiece{};
  if (piece.size < 0) {
    piece = readAttemptFile(keptFolder(*engine_.config(), attempt.id), name, offset, length);
  }
  return {name, piece.size, std::move(piece.bytes)};
}

std::pair<std::string, std::string> DaemonCommands::fetchPull(int64_t number,
                                                              const std::string& head,
                                                              const std::string& baseBranch,
                                                              const std::string& baseRef) {
  const auto config = engine_.config();
  const GitHubSettings& github = config->api.github;
  const Repository repository = repositoryOf(*config);
  const std::string header = "Authorization: Basic " + base64("x-access-token:" + github.token);
  const std::string pull = "pull/" + std::to_string(number) + "/head";
  const std::string base = "refs/sweepd/heads/" + baseBranch;
  std::string tip = base;
  try {
    repository.fetch(
        github.remote,
        {"+refs/heads/" + baseBranch + ":" + base, "+refs/" + pull + ":refs/sweepd/" + pull},
        header);
    if (!repository.has(head)) repository.fetch(github.remote, {head}, header);
  } catch (const std::runtime_error& error) {
    // A mirror that something else keeps up to date needs no fetch.
    if (!repository.has(head)) throw;
    log::warning(error.what(), {{"pr", number}});
    if (!repository.has(base)) tip = baseBranch;
  }
  return {repository.message(head),
          repository.resolve(!baseRef.empty() && repository.has(baseRef) ? baseRef : tip)};
}

void DaemonCommands::expire() {
  const std::scoped_lock turn(intake_.mutex);
  expireState(engine_);
}

}  // namespace sweepd
