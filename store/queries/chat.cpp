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
      WHERE next_at <= ?1 AND NOT EXISTS (
        SELECT 1 FROM settings WHERE name = 'quiet:' || target AND CAST(value AS INTEGER) > ?1)
      ORDER BY id)",
                            now);
}

std::optional<Time> oldestOutgoingAt(Database& db) {
  return db.scalar<std::optional<Time>>("SELECT min(at) FROM outbox");
}

int64_t outboxBacklog(Database& db) { return db.scalar<int64_t>("SELECT count(*) FROM outbox"); }

}  // namespace sweepd::store
