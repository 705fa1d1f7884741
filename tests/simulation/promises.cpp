#include "tests/simulation/promises.hpp"

#include "store/queries/attempts.hpp"
#include "store/queries/runs.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd::simulation {
namespace {

bool hasResultIn(Database& db, Slot slot) {
  try {
    return !store::resultIn(db, slot).empty();
  } catch (const MissingRecord&) {
    return false;
  }
}

bool isStored(Database& db, const Measured& measured) {
  const auto attempt = store::attemptByToken(db, measured.token);
  return attempt && hasResultIn(db, {attempt->id, measured.slot});
}

}  // namespace

void Promises::require(bool holds, const std::string& violation) {
  if (!holds) rig_.world.violations.push_back(violation);
}

void Promises::noteAccepted(SweepId sweep) {
  pointsAccepted_[sweep] =
      rig_.read([&](Database& db) { return store::countPoints(db, sweep).total(); });
}

std::vector<SweepId> Promises::acceptedSweeps() const {
  std::vector<SweepId> sweeps;
  for (const auto& [sweep, points] : pointsAccepted_) sweeps.push_back(sweep);
  return sweeps;
}

void Promises::checkResultsAreStored() {
  rig_.read([&](Database& db) {
    for (const auto& [point, measured] : rig_.world.measured) {
      if (storedPoints_.contains(point) || lostSweeps_.contains(measured.sweep)) continue;
      const auto attempt = store::attemptByToken(db, measured.token);
      if (attempt && !attempt->isConcluded()) continue;
      require(isStored(db, measured), "a valid result is dropped: " + point);
      storedPoints_.insert(point);
    }
    return true;
  });
}

bool Promises::mayExpire(Database& db, SweepId sweep) const {
  return db.scalar<int64_t>("SELECT count(*) FROM sweeps WHERE id > ?", sweep) >= keptSweeps_;
}

void Promises::prepareForRestore(const fs::path& backupFile) {
  // The daemon may be down, and must not start for this.
  Database present(rig_.databaseFile());
  Database backup(backupFile);
  for (const auto& point : std::exchange(storedPoints_, {})) {
    const Measured& measured = rig_.world.measured.at(point);
    if (isStored(present, measured)) continue;
    const bool hasExpired =
        !store::attemptByToken(present, measured.token) && mayExpire(present, measured.sweep);
    require(hasExpired, "a stored result is deleted: " + point);
    expiredAttempts_.insert(measured.token);
    if (!isStored(backup, measured)) rig_.world.measured.erase(point);
  }
  // A crash may have kept a stored sweep from being noted as accepted.
  for (const auto& sweep : store::listSweeps(present, {})) {
    if (!backup.find(sweep.id)) lostSweeps_.insert(sweep.id);
  }
  for (const SweepId sweep : acceptedSweeps()) {
    if (!backup.find(sweep)) lostSweeps_.insert(sweep);
  }
  for (const SweepId sweep : lostSweeps_) pointsAccepted_.erase(sweep);
}

void Promises::checkBackupRemains() {
  const fs::path folder = rig_.daemon().state.config()->backupsDir();
  const bool hasBackup = !hostFileSystem().listFolder(folder).empty();
  require(hasBackup || !hadBackup_, "the only backup is deleted");
  hadBackup_ = hasBackup;
}

void Promises::checkAtEnd() {
  checkResultsAreStored();
  rig_.read([&](Database& db) {
    for (const auto& sweep : store::listSweeps(db, {})) checkSweep(db, sweep);
    for (const auto& [sweep, points] : pointsAccepted_) {
      const bool mayBeExpired = !db.find(sweep) && mayExpire(db, sweep);
      require(mayBeExpired || store::countPoints(db, sweep).total() == points,
              fmt::format("the accepted sweep {} is lost", sweep));
    }
    require(db.select<Point>("WHERE sweep_id NOT IN (SELECT id FROM sweeps)").empty(),
            "a part of a sweep is left");
    for (const auto& attempt : db.select<Attempt>("")) checkFiles(attempt);
    checkFoldersAreKnown(db);
    return true;
  });
}

void Promises::checkFoldersAreKnown(Database& db) {
  for (const auto& [name, cluster] : rig_.clusters) {
    for (const auto& folder : cluster->workDir.listFolder(fs::path(kWorkDir) / "attempts")) {
      require(store::attemptByToken(db, folder.name).has_value(),
              "a folder of no attempt is left: " + folder.name);
    }
  }
}

void Promises::checkSweep(Database& db, const Sweep& sweep) {
  const auto points = store::listPoints(db, {.sweep = sweep.id});
  require(!sweep.is(SweepState::Succeeded) || std::ranges::all_of(points, &Point::hasResult),
          "a sweep is green without every result");
  for (const auto& point : points) checkPoint(db, point);
}

void Promises::checkPoint(Database& db, const Point& point) {
  require(!point.isUnfinished(), fmt::format("point {} never ends", point.id));
  require(!point.is(PointState::Failed) ||
              std::ssize(store::runsOf(db, point.id)) < point.spec.plan.repeats,
          fmt::format("point {} failed with a valid result", point.id));
  require(!point.is(PointState::Failed) || !mentions(point.status.reason, "sbatch: warning") ||
              mentions(point.status.reason, "Invalid"),
          fmt::format("point {} failed for a passing refusal", point.id));
  if (!point.hasResult()) return;

  const Slot slot{point.status.attempt.value(), point.status.slot};
  if (!hasResultIn(db, slot)) {
    return require(false, fmt::format("the result of point {} is gone", point.id));
  }
  const Measurements rows = store::resultIn(db, slot);
  const std::string token = db.get(slot.attempt).spec.token;
  require(!rig_.world.flawed.contains(token),
          fmt::format("point {} has a result that is impossible", point.id));
  const bool isOfItsRow = rows.size() == 1 && rows[0].concurrency() == point.spec.conc &&
                          textOf(rows[0].json(), "tp") == point.spec.row.text("tp");
  require(isOfItsRow && point.measuredDigest() == point.spec.digest,
          fmt::format("point {} has a result that is not its own", point.id));
}

void Promises::checkFiles(const Attempt& attempt) {
  const fs::path folder = fs::path(kWorkDir) / "attempts" / attempt.spec.token;
  const bool folderIsThere = rig_.clusters.at(attempt.spec.cluster)->workDir.exists(folder);
  require(!attempt.files.folderGone || !folderIsThere,
          fmt::format("the folder of attempt {} is forgotten, and not deleted", attempt.id));

  const fs::path keptResults =
      rig_.daemon().state.config()->keptFilesOf(attempt.id) / AttemptFolder::kResults;
  const bool resultsAreGone =
      attempt.status.slotsValid > 0 && !folderIsThere && !fs::exists(keptResults);
  require(!resultsAreGone || expiredAttempts_.contains(attempt.spec.token),
          fmt::format("the files of attempt {} are lost", attempt.id));
}

}  // namespace sweepd::simulation
