#pragma once

#include <map>
#include <set>

#include "tests/simulation/rig.hpp"

namespace sweepd::simulation {

/// Holds the daemon's records against what really happened on the clusters. What does not fit goes
/// to the world's violations.
class Promises {
 public:
  /// Retention may delete all but the newest `keptSweeps`.
  Promises(Rig& rig, int64_t keptSweeps) : rig_(rig), keptSweeps_(keptSweeps) {}

  void noteAccepted(SweepId sweep);
  [[nodiscard]] std::vector<SweepId> acceptedSweeps() const;

  /// Call it before each turn of retention, which deletes the evidence.
  void checkResultsAreStored();
  /// From the first backup on, there is always one.
  void checkBackupRemains();
  /// Each result must be found again after the restore, unless retention has deleted it and the
  /// backup lacks it, or its sweep is lost.
  void prepareForRestore(const fs::path& backupFile);
  /// Once all is quiet.
  void checkAtEnd();

 private:
  void require(bool holds, const std::string& violation);
  [[nodiscard]] bool mayExpire(Database& db, SweepId sweep) const;
  void checkSweep(Database& db, const Sweep& sweep);
  void checkPoint(Database& db, const Point& point);
  void checkFiles(const Attempt& attempt);
  void checkFoldersAreKnown(Database& db);

  Rig& rig_;
  int64_t keptSweeps_;
  std::map<SweepId, int64_t> pointsAccepted_;
  std::set<std::string> storedPoints_;
  /// The tokens of those that retention had deleted, with their files, before a restore.
  std::set<std::string> expiredAttempts_;
  /// Those that the restored backup lacks.
  std::set<SweepId> lostSweeps_;
  bool hadBackup_ = false;
};

}  // namespace sweepd::simulation
