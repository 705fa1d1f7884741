#pragma once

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

}  // namespace sweepd
