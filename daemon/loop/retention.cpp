#include "daemon/loop/retention.hpp"

#include "api/log.hpp"
#include "cluster/site/site.hpp"
#include "store/expiry.hpp"

namespace sweepd {
namespace {

void updateAttempt(Engine& engine, int64_t id, const std::function<void(Attempt&)>& change) {
  engine.write([&](Ledger& ledger) {
    if (auto attempt = ledger.db.find<Attempt>(id)) {
      change(*attempt);
      ledger.db.save(*attempt);
    }
  });
}

void discardFolder(Engine& engine, const Attempt& attempt) {
  engine.backend(attempt.cluster)->discard(attempt.token);
  updateAttempt(engine, attempt.id, [](Attempt& stored) { stored.folderGone = true; });
}

std::vector<fs::path> entriesOf(const fs::path& folder) {
  std::error_code missing;
  std::vector<fs::path> entries(fs::directory_iterator(folder, missing), fs::directory_iterator{});
  std::ranges::sort(entries);
  return entries;
}

}  // namespace

void keepFiles(Engine& engine, const std::string& cluster) {
  for (const auto& attempt :
       engine.readers.read([&](Database& db) { return store::attemptsToTidy(db, cluster); })) {
    if (engine.stopping()) return;
    if (attempt.keptBytes < 0) {
      const fs::path kept = keptFolder(*engine.config(), attempt.id);
      engine.backend(cluster)->keep(attempt.token, kept);
      int64_t bytes = 1;
      for (const auto& file : listAttemptFiles(kept)) bytes += file.size;
      updateAttempt(engine, attempt.id, [&](Attempt& stored) { stored.keptBytes = bytes; });
    }
    // A failed attempt's workspace stays for a while, for whoever looks into it.
    if (attempt.state != state::kFailed) discardFolder(engine, attempt);
  }
}

void expireOnCluster(Engine& engine, const std::string& cluster) {
  const Retention retention = engine.config()->retention;
  const int64_t now = engine.world.now();
  const auto attempts =
      engine.readers.read([&](Database& db) { return store::attemptsWithFolders(db, cluster); });
  int64_t remaining = std::ssize(attempts);
  for (const auto& attempt : attempts) {
    if (attempt.keptBytes >= 0 &&
        (remaining-- > retention.maxWorkspaces || attempt.endedAt < now - retention.workspacesMs)) {
      discardFolder(engine, attempt);
    }
  }
  // The hour covers a revision that is being staged, and the agents of an older release that jobs
  // still run.
  const int64_t unusedForMs = std::max<int64_t>(retention.workspacesMs, 3'600'000);
  auto inUse = engine.readers.read([&](Database& db) { return store::revisionsInUse(db, now); });
  engine.backend(cluster)->prune(std::move(inUse), unusedForMs);
}

void expireState(Engine& engine) {
  const auto config = engine.config();
  const Retention& retention = config->retention;
  const int64_t now = engine.world.now();
  for (const auto& attempt : engine.readers.read([&](Database& db) {
         return store::expiredLogs(db, now - retention.logsMs, retention.logBytes);
       })) {
    fs::remove_all(keptFolder(*config, attempt.id));
    updateAttempt(engine, attempt.id, [](Attempt& stored) { stored.keptBytes = 0; });
  }
  const auto expired = [&](Database& db) {
    return store::expiredSweeps(db, now - retention.sweepsMs,
                                retention.publishedMs > 0 ? now - retention.publishedMs : 0,
                                retention.maxSweeps);
  };
  for (const int64_t id : engine.readers.read(expired)) {
    std::vector<int64_t> attempts;
    engine.write([&](Ledger& ledger) {
      // It may have been retried or published since it was listed.
      if (contains(expired(ledger.db), id)) attempts = store::deleteSweep(ledger.db, id);
    });
    for (const int64_t attempt : attempts) fs::remove_all(keptFolder(*config, attempt));
    log::info("sweep deleted by retention", {{"sweep", id}});
  }
  engine.write([](Ledger& ledger) { store::deleteOldRecords(ledger.db, ledger.now); });
  const auto inUse = engine.readers.read(
      [&](Database& db) { return store::revisionsInUse(db, now - retention.logsMs); });
  for (const auto& revision : entriesOf(revisionsFolder(*config))) {
    if (!inUse.contains(revision.filename())) fs::remove_all(revision);
  }
  const auto backups = entriesOf(config->stateDir / "backups");
  for (int64_t i = 0; i < std::ssize(backups) - retention.backups; ++i) fs::remove(backups[i]);
}

}  // namespace sweepd
