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
  // Checks of nodes belong to no sweep, and nor do the attempts of a sweep that a restore lost.
  writer_.run("DELETE FROM attempts WHERE sweep_id = 0 AND folder_gone AND kept_bytes = 0");
  writer_.run("DELETE FROM audit WHERE at < ?", ago(730));
  writer_.run("DELETE FROM usage WHERE at < ?", ago(730));
}

}  // namespace sweepd
