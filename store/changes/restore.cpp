#include "store/changes/restore.hpp"

#include "store/sqlite/writer.hpp"

// In these statements `own` is the copy's record, and `later` that of the replaced database.
namespace sweepd {
namespace {

/// Into the table `links`: the attempts that began or ended after the backup, with their points.
void findLaterAttempts(Writer& restored) {
  // A point without a sweep was being staged, and will be deleted. A known prerequisite must end
  // again, since only that moves the points that wait for it.
  restored.run(R"(
      CREATE TEMP TABLE links AS
      SELECT link.* FROM replaced.attempts AS attempt
        LEFT JOIN main.attempts AS known ON known.id = attempt.id
        JOIN replaced.attempt_points AS link ON link.attempt_id = attempt.id
        JOIN replaced.points AS later ON later.id = link.point_id
        JOIN main.points AS own ON own.id = later.id AND own.digest = later.digest
        JOIN main.sweeps ON sweeps.id = own.sweep_id
      WHERE known.id IS NULL OR (known.ended_at = 0 AND attempt.ended_at > 0 AND known.chore = ''))");
}

/// Into the table `strays`: later attempts at none of the copy's points, such as those of lost
/// sweeps, which still have a job or files. The daemon stops and tidies only what it knows.
void findStrayAttempts(Writer& restored) {
  restored.run(R"(
      CREATE TEMP TABLE strays AS
      SELECT id FROM replaced.attempts
      WHERE (live OR NOT folder_gone OR kept_bytes > 0)
        AND id NOT IN (SELECT id FROM main.attempts)
        AND id NOT IN (SELECT attempt_id FROM links))");
}

void copyAttempts(Writer& restored) {
  for (const auto& [table, column] :
       {std::pair{"attempts", "id"}, {"submissions", "attempt_id"}, {"results", "attempt_id"}}) {
    restored.run(fmt::format(R"(
        REPLACE INTO main.{0} SELECT * FROM replaced.{0}
        WHERE {1} IN (SELECT attempt_id FROM links UNION SELECT id FROM strays))",
                             table, column));
  }
  restored.run("REPLACE INTO main.attempt_points SELECT * FROM links");
}

/// Retention deletes an attempt without a sweep once its files are gone. Its job is stopped, even
/// one that keeps a failed attempt's allocation.
void detachFromLostSweeps(Writer& restored) {
  restored.run(R"(
      UPDATE main.attempts
      SET sweep_id = 0, ending = iif(live AND ending = '', 'unwanted', ending)
      WHERE id IN strays AND sweep_id != 0 AND sweep_id NOT IN (SELECT id FROM main.sweeps))");
}

/// The next start deals with the points whose attempts have ended.
void attachRunningJobs(Writer& restored) {
  restored.run(R"(
      UPDATE main.points AS own
      SET (state, reason, attempt_id, slot, held, chore) =
          ('submitted', '', links.attempt_id, links.slot, 0, '')
      FROM links JOIN main.attempts AS attempt ON attempt.id = links.attempt_id
      WHERE own.id = links.point_id AND own.ended_at = 0 AND attempt.ended_at = 0)");
}

void copyCosts(Writer& restored) {
  restored.run(R"(
      UPDATE main.sweeps AS own SET (gpu_ms, wasted_gpu_ms) = (later.gpu_ms, later.wasted_gpu_ms)
      FROM replaced.sweeps AS later WHERE later.id = own.id AND later.gpu_ms > own.gpu_ms)");
  restored.run("INSERT OR IGNORE INTO main.usage SELECT * FROM replaced.usage");
}

}  // namespace

void prepareRestoredCopy(const std::filesystem::path& copy) {
  // Run ids are quoted in pull requests, and kept files are named by attempt, so neither may be
  // given out twice.
  Writer restored(copy);
  restored.run(R"(
      INSERT INTO sqlite_sequence SELECT name, 0 FROM sqlite_schema
      WHERE name IN ('sweeps', 'points', 'attempts', 'events')
        AND name NOT IN (SELECT name FROM sqlite_sequence))");
  restored.run("REPLACE INTO settings VALUES ('restored', '')");
  restored.run(R"(
      UPDATE sqlite_sequence SET seq = seq + 100000
      WHERE name IN ('sweeps', 'points', 'attempts', 'events'))");
}

void carryOverAttempts(const std::filesystem::path& copy, const std::filesystem::path& replaced) {
  Writer restored(copy);
  restored.run("ATTACH ? AS replaced", replaced.string());
  // Else replacing an attempt would delete its links.
  restored.withoutForeignKeys([&] {
    restored.transaction([&] {
      findLaterAttempts(restored);
      findStrayAttempts(restored);
      copyAttempts(restored);
      detachFromLostSweeps(restored);
      attachRunningJobs(restored);
      copyCosts(restored);
      restored.run(R"(
          UPDATE main.sqlite_sequence AS own SET seq = max(own.seq, later.seq)
          FROM replaced.sqlite_sequence AS later WHERE later.name = own.name)");
    });
  });
}

}  // namespace sweepd
