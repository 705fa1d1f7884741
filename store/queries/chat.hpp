#pragma once

#include "store/model/chat.hpp"
#include "store/queries/sweeps.hpp"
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

Time quietUntil(Database& db, const std::string& target);
/// Those that were given up, oldest first.
std::vector<Outgoing> droppedMessages(Database& db, const Page& page);
/// `kind` is github, slack or webhook.
double countDropped(Database& db, const std::string& kind);
double countUnpublishedMerges(Database& db);
int64_t countPullsWithActiveSweeps(Database& db);

std::optional<SeenCommand> seenCommand(Database& db, int64_t comment);
/// Null before the first poll.
Json pollCursor(Database& db, const std::string& repository);

}  // namespace sweepd::store
