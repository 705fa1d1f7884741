#include "store/changes/retention.hpp"

#include "store/sqlite/writer.hpp"

namespace sweepd {

void RetentionChanges::recordFilesKept(AttemptId attempt, int64_t bytes) {
  // 0 stands for deleted files, so even an attempt without any has a size.
  writer_.run("UPDATE attempts SET kept_bytes = ? WHERE id = ?", bytes + 1, attempt);
}

void RetentionChanges::recordFilesDeleted(AttemptId attempt) {
  writer_.run("UPDATE attempts SET kept_bytes = 0 WHERE id = ?", attempt);
}

void RetentionChanges::recordFolderGone(AttemptId attempt) {
  SWEEPD_CHECK(
      !writer_.scalar<bool>("SELECT live OR kept_bytes < 0 FROM attempts WHERE id = ?", attempt));
  writer_.run("UPDATE attempts SET folder_gone = 1 WHERE id = ?", attempt);
}

void RetentionChanges::recordRecovered() {
  writer_.run("DELETE FROM settings WHERE name = 'restored'");
}

std::vector<AttemptId> RetentionChanges::deleteSweep(SweepId sweep) {
  const auto attempts = writer_.column<AttemptId>(R"(
      SELECT id FROM attempts WHERE sweep_id = ?1
      UNION SELECT link.attempt_id FROM attempt_points AS link JOIN points ON points.id = point_id
            WHERE sweep_id = ?1)",
                                                  sweep);
  const auto blobs =
      writer_.column<std::string>("SELECT digest FROM sweep_blobs WHERE sweep_id = ?", sweep);
  writer_.remove(sweep);

  for (const auto& digest : blobs) {
    writer_.run(R"(
        DELETE FROM blobs
        WHERE digest = ?1 AND NOT EXISTS (SELECT 1 FROM sweep_blobs WHERE digest = ?1))",
                digest);
  }
  // An attempt may have gone on to serve the sweep that superseded this one.
  const auto* deleteIfUnused = R"(
      DELETE FROM attempts WHERE id = ?1 AND NOT live AND folder_gone
        AND NOT EXISTS (SELECT 1 FROM attempt_points WHERE attempt_id = ?1)
        AND NOT EXISTS (SELECT 1 FROM points WHERE attempt_id = ?1 AND attempt_id > 0))";
  std::vector<AttemptId> deleted;
  for (const AttemptId attempt : attempts) {
    if (writer_.run(deleteIfUnused, attempt) > 0) deleted.push_back(attempt);
  }
  return deleted;
}

void RetentionChanges::deleteOldRecords() {
  const auto ago = [this](int days) { return now_ - Days(days); };
  writer_.run(
      "DELETE FROM events WHERE id < (SELECT id FROM events WHERE at >= ? ORDER BY id LIMIT 1)",
      ago(7));
  writer_.run("DELETE FROM replies WHERE at < ?", ago(7));
  writer_.run("DELETE FROM deliveries WHERE done AND at < ?", ago(30));
  writer_.run(R"(
      DELETE FROM strikes WHERE at < ?
        AND (pool, node) NOT IN (SELECT pool, node FROM quarantines))",
              ago(7));
  writer_.run("DELETE FROM outbox WHERE dropped_at BETWEEN 1 AND ?", ago(30));
  writer_.run("DELETE FROM slow_weights WHERE at < ?", ago(1));
  // Checks of nodes belong to no sweep.
  writer_.run("DELETE FROM attempts WHERE sweep_id = 0 AND folder_gone AND kept_bytes = 0");
  writer_.run("DELETE FROM audit WHERE at < ?", ago(730));
  writer_.run("DELETE FROM usage WHERE at < ?", ago(730));
}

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
  restored.transaction([&] {
    restored.run(R"(
        CREATE TEMP TABLE links AS
        SELECT link.* FROM replaced.attempts AS attempt
          JOIN replaced.attempt_points AS link ON link.attempt_id = attempt.id
          JOIN replaced.points AS later ON later.id = link.point_id
          JOIN main.points AS own ON own.id = later.id AND own.digest = later.digest
        WHERE NOT attempt.folder_gone AND attempt.id NOT IN (SELECT id FROM main.attempts))");
    for (const auto& [table, column] :
         {std::pair{"attempts", "id"}, {"submissions", "attempt_id"}, {"results", "attempt_id"}}) {
      restored.run(fmt::format(R"(
          INSERT INTO main.{0} SELECT * FROM replaced.{0}
          WHERE {1} IN (SELECT attempt_id FROM links))",
                               table, column));
    }
    restored.run("INSERT INTO main.attempt_points SELECT * FROM links");
    restored.run(R"(
        UPDATE main.sweeps SET gpu_ms = gpu_ms + spent, wasted_gpu_ms = wasted_gpu_ms + wasted
        FROM (SELECT sweep_id, sum(gpu_ms) AS spent, sum(gpu_ms * (slots_valid = 0)) AS wasted
              FROM main.attempts WHERE ended_at > 0 AND id IN (SELECT attempt_id FROM links)
              GROUP BY sweep_id)
        WHERE id = sweep_id)");
    // The next start ends the points that have their results, with all that follows from that.
    restored.run(R"(
        UPDATE main.points AS own
        SET (state, reason, attempt_id, slot, held, chore) =
            ('submitted', '', later.attempt_id, later.slot, 0, '')
        FROM links JOIN replaced.points AS later
          ON (later.id, later.attempt_id) = (links.point_id, links.attempt_id)
        WHERE own.id = later.id AND own.ended_at = 0
          AND later.state IN ('submitted', 'starting', 'running'))");
    restored.run(R"(
        UPDATE main.sqlite_sequence AS own SET seq = max(own.seq, later.seq)
        FROM replaced.sqlite_sequence AS later WHERE later.name = own.name)");
  });
}

}  // namespace sweepd
