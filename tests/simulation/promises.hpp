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
  /// Of the backup that will be restored.
  void noteBackup();
  /// Each result must then be found again, unless retention had deleted it before the backup.
  void noteRestore() { storedPoints_ = expiredBeforeBackup_; }
  /// Once all is quiet.
  void checkAtEnd();

 private:
  void require(bool holds, const std::string& violation);
  void checkSweep(Database& db, const Sweep& sweep);
  void checkPoint(Database& db, const Point& point);
  void checkFiles(const Attempt& attempt);

  Rig& rig_;
  int64_t keptSweeps_;
  std::map<SweepId, int64_t> pointsAccepted_;
  std::set<std::string> storedPoints_;
  std::set<std::string> expiredBeforeBackup_;
  bool hadBackup_ = false;
};

}  // namespace sweepd::simulation
