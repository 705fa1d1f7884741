#include "daemon/retention/state_dir.hpp"

#include <algorithm>

#include "store/queries/expiry.hpp"

namespace sweepd {
namespace {

std::vector<fs::path> sortedEntriesOf(const fs::path& folder) {
  if (!fs::exists(folder)) return {};
  std::vector<fs::path> entries(fs::directory_iterator(folder), fs::directory_iterator{});
  std::ranges::sort(entries);
  return entries;
}

void expireLogs(DaemonState& state, const Config& config, Time now) {
  const Retention& retention = config.retention;
  for (const AttemptId attempt : state.read([&](Database& db) {
         return store::expiredLogs(db, now - retention.logs, retention.logBytes);
       })) {
    fs::remove_all(config.keptFilesOf(attempt));
    state.write(
        [&](Transaction& transaction) { transaction.retention().recordFilesDeleted(attempt); });
  }
}

void expireSweeps(DaemonState& state, const Config& config, Time now) {
  const Retention& retention = config.retention;
  store::SweepLimits limits{.endedBefore = now - retention.sweeps, .maxCount = retention.maxSweeps};
  if (retention.published) limits.publishedEndedBefore = now - *retention.published;

  for (const SweepId sweep :
       state.read([&](Database& db) { return store::expiredSweeps(db, limits); })) {
    std::vector<AttemptId> attempts;
    state.write([&](Transaction& transaction) {
      // It may have been retried or published since it was listed.
      if (!contains(store::expiredSweeps(transaction.db(), limits), sweep)) return;
      attempts = transaction.retention().deleteSweep(sweep);
      transaction.log(LogLevel::Info, "sweep deleted by retention", {{"sweep", sweep}});
    });
    for (const AttemptId attempt : attempts) fs::remove_all(config.keptFilesOf(attempt));
  }
}

void expireRevisions(DaemonState& state, const Config& config, Time now) {
  const Retention& retention = config.retention;
  const auto inUse = state.read([&](Database& db) {
    auto names = store::revisionsInUse(db);
    for (auto& name :
         store::revisionsForRetries(db, now - retention.logs, retention.maxRevisions)) {
      names.insert(std::move(name));
    }
    return names;
  });
  for (const auto& revision : sortedEntriesOf(config.revisionsDir())) {
    if (!inUse.contains(revision.filename())) fs::remove_all(revision);
  }
}

}  // namespace

void expireStateDir(DaemonState& state) {
  const auto config = state.config();
  const Time now = state.now();
  expireLogs(state, *config, now);
  expireSweeps(state, *config, now);
  state.write([](Transaction& transaction) { transaction.retention().deleteOldRecords(); });
  expireRevisions(state, *config, now);
}

}  // namespace sweepd
