#pragma once

#include "store/database.hpp"

/// What chat-ops keeps: incoming deliveries, pull requests, and the outbox.
namespace sweepd {

struct Delivery {
  int64_t id = 0;
  std::string guid;
  std::string event;
  Json payload;
  bool done = false;
  int64_t tries = 0;
  int64_t nextAt = 0;
  int64_t at = 0;

  static constexpr auto kTable = "deliveries";
  static void columns(auto& r, auto&& column) {
    column("guid", r.guid)("event", r.event)("payload", r.payload)("done", r.done)(
        "tries", r.tries)("next_at", r.nextAt)("at", r.at);
  }
};

struct PullRequest {
  int64_t id = 0;  ///< its number
  std::string head;
  std::string base;
  Json labels = Json::array();
  bool fork = false;
  bool open = true;
  std::string updatedAt;  ///< GitHub's, to recognise a late event
  std::string approved;   ///< the one commit of a fork that may run
  Json standingReuse;
  int64_t commentId = 0;
  std::string notice;  ///< the last thing sweepd had to say, shown in its comment

  static constexpr auto kTable = "pulls";
  static void columns(auto& r, auto&& column) {
    column("head", r.head)("base", r.base)("labels", r.labels)("fork", r.fork)("open", r.open)(
        "updated_at", r.updatedAt)("approved", r.approved);
    column("standing_reuse", r.standingReuse)("comment_id", r.commentId)("notice", r.notice);
  }
};

struct Outgoing {
  int64_t id = 0;
  std::string target;  ///< github, slack or a webhook's name; one target's outage holds up no other
  std::string topic;   ///< a newer message on the same topic replaces an unsent one
  Json message;
  int64_t tries = 0;
  int64_t nextAt = 0;
  int64_t at = 0;

  static constexpr auto kTable = "outbox";
  static void columns(auto& r, auto&& column) {
    column("target", r.target)("topic", r.topic)("message", r.message)("tries", r.tries)(
        "next_at", r.nextAt)("at", r.at);
  }
};

namespace store {

inline bool wasDelivered(Database& db, const std::string& guid) {
  return db.scalar<bool>("SELECT 1 FROM deliveries WHERE guid = ?", guid);
}
/// A pull request's deliveries keep their order, until one has failed for about a quarter of an
/// hour.
inline std::optional<Delivery> nextDelivery(Database& db, int64_t now) {
  return db.first<Delivery>(
      "WHERE NOT done AND next_at <= ? AND NOT EXISTS (SELECT 1 FROM deliveries AS earlier WHERE "
      "NOT earlier.done "
      "AND earlier.id < deliveries.id AND earlier.tries < 10 "
      "AND coalesce(earlier.payload ->> '$.issue.number', earlier.payload ->> "
      "'$.pull_request.number') = "
      "coalesce(deliveries.payload ->> '$.issue.number', deliveries.payload ->> "
      "'$.pull_request.number')) ORDER BY id",
      now);
}

inline void enqueue(Database& db, Outgoing outgoing) {
  if (const auto unsent = outgoing.topic.empty()
                              ? std::nullopt
                              : db.first<Outgoing>("WHERE topic = ?", outgoing.topic)) {
    outgoing.nextAt = std::min(outgoing.nextAt, unsent->nextAt);
    outgoing.tries = unsent->tries;
    outgoing.at = unsent->at;
    db.remove(*unsent);
  }
  db.save(outgoing);
}
/// The oldest due message of a target that has not asked us to wait.
inline std::optional<Outgoing> nextOutgoing(Database& db, int64_t now) {
  return db.first<Outgoing>(
      "WHERE next_at <= ?1 AND NOT EXISTS (SELECT 1 FROM settings WHERE name = 'quiet:' || target "
      "AND CAST(value AS "
      "INTEGER) > ?1) ORDER BY id",
      now);
}
inline int64_t oldestOutgoingAt(Database& db) {
  return db.scalar<int64_t>("SELECT min(at) FROM outbox");
}
inline int64_t outboxBacklog(Database& db) {
  return db.scalar<int64_t>("SELECT count(*) FROM outbox");
}

}  // namespace store
}  // namespace sweepd
