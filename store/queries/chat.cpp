#include "store/queries/chat.hpp"

namespace sweepd::store {

PullRequest pullRequest(Database& db, PullNumber number) {
  return db.find(number).value_or(PullRequest{.id = number});
}

std::optional<Delivery> nextDelivery(Database& db, Time now) {
  // `->>` would fail the whole query for one damaged payload.
  const auto pullOf = [](const char* table) {
    return fmt::format(
        "iif(json_valid({0}.payload), coalesce({0}.payload ->> '$.issue.number', "
        "{0}.payload ->> '$.pull_request.number'), NULL)",
        table);
  };
  static const std::string sql = fmt::format(R"(
      WHERE NOT done AND next_at <= ? AND NOT EXISTS (
        SELECT 1 FROM deliveries AS earlier
        WHERE NOT earlier.done AND earlier.id < deliveries.id AND earlier.tries < 10 AND {} = {})
      ORDER BY id)",
                                             pullOf("earlier"), pullOf("deliveries"));
  return db.first<Delivery>(sql, now);
}

EventId lastAnnouncedEvent(Database& db) {
  return db.scalar<EventId>("SELECT value FROM settings WHERE name = 'announced-event'");
}

std::optional<Outgoing> nextOutgoing(Database& db, Time now) {
  return db.first<Outgoing>(R"(
      WHERE dropped_at = 0 AND next_at <= ?1 AND NOT EXISTS (
        SELECT 1 FROM settings WHERE name = 'quiet:' || target AND CAST(value AS INTEGER) > ?1)
      ORDER BY id)",
                            now);
}

std::optional<Time> oldestOutgoingAt(Database& db) {
  return db.scalar<std::optional<Time>>("SELECT min(at) FROM outbox WHERE dropped_at = 0");
}

int64_t outboxBacklog(Database& db) {
  return db.scalar<int64_t>("SELECT count(*) FROM outbox WHERE dropped_at = 0");
}

Time quietUntil(Database& db, const std::string& target) {
  return db.scalar<Time>("SELECT CAST(value AS INTEGER) FROM settings WHERE name = ?",
                         "quiet:" + target);
}

std::vector<Outgoing> droppedMessages(Database& db, const Page& page) {
  return db.select<Outgoing>("WHERE dropped_at > 0 AND id > ? ORDER BY id LIMIT ?", page.after,
                             page.limit.value_or(INT64_MAX));
}

double countDropped(Database& db, const std::string& kind) {
  return db.scalar<double>(
      "SELECT value FROM totals WHERE name = 'dropped_messages' AND outcome = ?", kind);
}

double countUnpublishedMerges(Database& db) {
  return db.scalar<double>("SELECT value FROM totals WHERE name = 'unpublished_merges'");
}

int64_t countPullsWithActiveSweeps(Database& db) {
  return db.scalar<int64_t>(
      "SELECT count(DISTINCT pr) FROM sweeps WHERE state IN ('queued', 'running') AND pr > 0");
}

std::optional<SeenCommand> seenCommand(Database& db, int64_t comment) {
  const auto rows = db.rows<std::string, bool>(
      "SELECT line, polled FROM seen_commands WHERE comment_id = ?", comment);
  if (rows.empty()) return std::nullopt;
  const auto& [line, wasPolled] = rows.front();
  return SeenCommand{line, wasPolled};
}

Json pollCursor(Database& db, const std::string& repository) {
  return wire::parse<Json>(db.scalar<std::string>("SELECT value FROM settings WHERE name = ?",
                                                  "polled:" + repository))
      .value_or(Json());
}

}  // namespace sweepd::store
