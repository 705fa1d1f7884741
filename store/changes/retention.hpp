#pragma once

#include <filesystem>

#include "store/model/ids.hpp"

namespace sweepd {

class Writer;

/// What retention records and deletes, inside one transaction.
class RetentionChanges {
 public:
  RetentionChanges(Writer& writer, Time now) : writer_(writer), now_(now) {}

  void recordFilesKept(AttemptId attempt, int64_t bytes);
  void recordFilesDeleted(AttemptId attempt);
  /// Its files must be kept, or given up, before.
  void recordFolderGone(AttemptId attempt);
  void recordRecovered();

  /// Gives the attempts that went with it.
  std::vector<AttemptId> deleteSweep(SweepId sweep);
  /// Old events, kept replies, deliveries, strikes and audit entries.
  void deleteOldRecords();

 private:
  Writer& writer_;
  Time now_;
};

/// Checks and migrates a copy of a backup, so that it can take the database's place. Throws
/// StoreError for one that cannot.
void prepareRestoredCopy(const std::filesystem::path& copy);

/// Gives the copy the later attempts of its points that still have their folders, and ids beyond
/// those of `replaced`. Throws StoreError, and then changes nothing.
void carryOverAttempts(const std::filesystem::path& copy, const std::filesystem::path& replaced);

}  // namespace sweepd
