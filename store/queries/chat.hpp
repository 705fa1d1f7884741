#pragma once

#include "store/model/chat.hpp"
#include "store/sqlite/database.hpp"

/// Queries on what chat-ops keeps: incoming deliveries, pull requests, and the outbox.
namespace sweepd::store {

/// An empty record for one that sweepd has not heard of.
PullRequest pullRequest(Database& db, PullNumber number);

/// A pull request's deliveries keep their order, until one has failed for about a quarter of an
/// hour.
std::optional<Delivery> nextDelivery(Database& db, Time now);

EventId lastAnnouncedEvent(Database& db);

/// The oldest due message of a target that has not asked us to wait.
std::optional<Outgoing> nextOutgoing(Database& db, Time now);
std::optional<Time> oldestOutgoingAt(Database& db);
int64_t outboxBacklog(Database& db);

}  // namespace sweepd::store
