#include "daemon/retention/work_dir.hpp"

#include <algorithm>

#include "cluster/site/attempt_files.hpp"
#include "daemon/retention/recovery.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/expiry.hpp"

namespace sweepd {
namespace {

constexpr Duration kLongestTidyBackoff = 10min;
/// Covers an agent that is being staged.
constexpr Duration kLeastTimeUnused = 1h;
/// Covers a sweep that arrives while a request to prune is on its way.
constexpr Duration kLeastRevisionAge = 1min;

}  // namespace

void WorkDirKeeper::tidy() {
  for (const AttemptId id :
       state_.read([&](Database& db) { return store::attemptsToTidy(db, cluster_); })) {
    if (state_.wakeups().isStopping()) return;
    tryUnlessBackingOff(id, [&] {
      const Attempt attempt = state_.read([&](Database& db) { return db.get(id); });
      if (!attempt.files.keptBytes) keepFiles(attempt);
      // A failed attempt's workspace stays for a while, for whoever looks into it.
      if (!attempt.is(AttemptState::Failed)) discardFolder(attempt);
    });
  }
}

void WorkDirKeeper::expire() {
  // A reload may remove the cluster at any time.
  if (state_.config()->cluster(cluster_) == nullptr) return;
  const auto site = state_.site(cluster_);
  const Retention retention = state_.config()->retention;
  const Time now = state_.now();
  auto kept = state_.read([&](Database& db) { return store::attemptsWithFolders(db, cluster_); });
  int64_t remaining = std::ssize(kept);
  std::erase_if(kept, [](const Attempt& attempt) { return !attempt.files.keptBytes; });
  for (const auto& attempt : kept) {
    const bool isOld = attempt.status.endedAt < now - retention.workspaces;
    if (isOld || remaining > retention.maxWorkspaces) {
      tryUnlessBackingOff(attempt.id, [&] { discardFolder(attempt); });
    }
    --remaining;
  }

  const PruneRequest request = state_.read([&](Database& db) {
    return PruneRequest{.revisionsInUse = store::revisionsInUse(db),
                        .hasLiveAttempts = !store::liveAttemptsOn(db, cluster_).empty(),
                        .olderThan = std::max(retention.workspaces, kLeastTimeUnused),
                        .revisionsOlderThan = kLeastRevisionAge};
  });
  site->prune(request);
}

void WorkDirKeeper::tryUnlessBackingOff(AttemptId attempt, const std::function<void()>& step) {
  const auto earlier = backoffs_.find(attempt);
  if (earlier != backoffs_.end() && state_.steadyNow() < earlier->second.until) return;
  try {
    step();
    backoffs_.erase(attempt);
  } catch (const std::exception& error) {
    Backoff& backoff = backoffs_[attempt];
    backoff.delay =
        std::min(std::max(2 * backoff.delay, state_.config()->pollInterval), kLongestTidyBackoff);
    backoff.until = state_.steadyNow() + backoff.delay;
    if (state_.wakeups().isStopping()) return;
    state_.log().warning(std::string("its folder cannot be tidied yet: ") + error.what(),
                         {{"cluster", cluster_}, {"attempt", attempt}});
  }
}

void WorkDirKeeper::keepFiles(const Attempt& attempt) {
  const auto config = state_.config();
  const fs::path copy = config->keptFilesOf(attempt.id);
  // This also ends the tries at a folder that stays unreadable.
  const bool copyWouldExpireAtOnce = attempt.status.endedAt < state_.now() - config->retention.logs;
  if (copyWouldExpireAtOnce && backoffs_.contains(attempt.id)) {
    fs::remove_all(copy);
    return state_.write(
        [&](Transaction& transaction) { transaction.retention().recordFilesDeleted(attempt.id); });
  }

  // After a restore, the folder may be gone and the copy there already.
  const auto files = state_.site(cluster_)->listFiles(attempt.spec.token);
  if (!files.empty()) copyWhole(attempt, files, *config);
  int64_t bytes = 0;
  for (const auto& file : listAttemptFiles(hostFileSystem(), copy)) bytes += file.size;
  state_.write([&](Transaction& transaction) {
    transaction.retention().recordFilesKept(attempt.id, bytes);
  });
}

void WorkDirKeeper::copyWhole(const Attempt& attempt, const std::vector<FileEntry>& files,
                              const Config& config) {
  const fs::path copy = config.keptFilesOf(attempt.id);
  const fs::path partial = copy.string() + ".part";
  fs::remove_all(partial);
  // The folder is still whole, and an older release may have left half a copy.
  fs::remove_all(copy);
  state_.disk().requireRoomForCopy(bytesToKeep(files));
  try {
    copyAttemptFiles(*state_.site(cluster_), attempt.spec.token, files, partial);
    writeRecoveryRecord(state_, attempt, partial);
  } catch (const std::exception&) {
    fs::remove_all(partial);
    throw;
  }
  fs::rename(partial, copy);
}

void WorkDirKeeper::discardFolder(const Attempt& attempt) {
  state_.site(cluster_)->discard(attempt.spec.token);
  state_.write(
      [&](Transaction& transaction) { transaction.retention().recordFolderGone(attempt.id); });
}

}  // namespace sweepd
