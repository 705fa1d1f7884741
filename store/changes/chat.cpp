#include "store/changes/chat.hpp"

#include "store/changes/fleet.hpp"
#include "store/queries/chat.hpp"
#include "store/sqlite/writer.hpp"

namespace sweepd {

Database& ChatChanges::db() { return writer_; }

bool ChatChanges::addDelivery(const std::string& guid, DeliveryKind kind, const Json& payload) {
  if (writer_.scalar<bool>("SELECT 1 FROM deliveries WHERE guid = ?", guid)) return false;
  writer_.insert(Delivery{.guid = guid, .kind = kind, .payload = payload, .at = now_});
  return true;
}

void ChatChanges::finishDelivery(Delivery delivery) {
  delivery.done = true;
  delivery.payload = nullptr;
  writer_.update(delivery);
}

void ChatChanges::postponeDelivery(Delivery delivery, Duration delay) {
  ++delivery.tries;
  delivery.nextAt = now_ + delay;
  writer_.update(delivery);
}

PullRequest ChatChanges::changePull(PullNumber number,
                                    const std::function<void(PullRequest&)>& change) {
  PullRequest pull = store::pullRequest(writer_, number);
  change(pull);
  // GitHub has the original, so nothing is gained by keeping a damaged copy.
  pull.damaged.clear();
  if (!writer_.update(pull)) writer_.insert(pull);
  return pull;
}

void ChatChanges::approveCommit(PullNumber number, const std::string& commit,
                                const std::string& actor) {
  changePull(number, [&](PullRequest& pull) { pull.approvedCommit = commit; });
  AccessChanges(writer_, now_)
      .audit(actor, "approve", fmt::format("pull request {}", number), commit);
}

bool ChatChanges::publishAtEnd(SweepId sweep) {
  Sweep stored = writer_.get(sweep);
  if (!stored.isActive()) return false;
  stored.status.followUp.publish = true;
  return writer_.update(stored);
}

void ChatChanges::tellSlackAtEnd(SweepId sweep, const SlackAddress& address) {
  auto stored = writer_.find(sweep);
  if (!stored || !stored->isActive() || stored->status.followUp.slack) return;
  stored->status.followUp.slack = address;
  writer_.update(*stored);
}

void ChatChanges::markAnnounced(EventId event) {
  writer_.run("REPLACE INTO settings VALUES ('announced-event', ?)", event);
}

void ChatChanges::enqueue(Outgoing outgoing, Duration delay) {
  outgoing.at = now_;
  outgoing.nextAt = now_ + delay;
  const auto unsent =
      outgoing.topic ? writer_.first<Outgoing>("WHERE topic = ?", outgoing.topic) : std::nullopt;
  if (unsent && !unsent->droppedAt) {
    outgoing.nextAt = std::min(outgoing.nextAt, unsent->nextAt);
    outgoing.tries = unsent->tries;
    outgoing.at = unsent->at;
  }
  if (unsent) writer_.remove(unsent->id);
  writer_.insert(outgoing);
}

void ChatChanges::removeOutgoing(const Outgoing& outgoing) { writer_.remove(outgoing.id); }

void ChatChanges::postponeOutgoing(Outgoing outgoing, Duration delay) {
  ++outgoing.tries;
  outgoing.nextAt = now_ + delay;
  // This changes nothing where a newer message on its topic has replaced it meanwhile.
  writer_.update(outgoing);
}

void ChatChanges::keepQuiet(const std::string& target, Duration time) {
  const Time until = std::max(now_ + time, store::quietUntil(writer_, target));
  writer_.run("REPLACE INTO settings VALUES (?, ?)", "quiet:" + target, until);
}

void ChatChanges::dropOutgoing(Outgoing outgoing, const std::string& error) {
  outgoing.droppedAt = now_;
  outgoing.error = error;
  if (writer_.update(outgoing)) FleetChanges(writer_, now_).countDroppedMessage(outgoing.target);
}

void ChatChanges::resendOutgoing(Outgoing outgoing, const std::string& actor) {
  outgoing.droppedAt.reset();
  outgoing.tries = 0;
  outgoing.at = now_;
  outgoing.nextAt = now_;
  writer_.update(outgoing);
  AccessChanges(writer_, now_).audit(actor, "resend", fmt::format("message {}", outgoing.id));
}

void ChatChanges::countUnpublishedMerge() { FleetChanges(writer_, now_).countUnpublishedMerge(); }

void ChatChanges::markCommandSeen(int64_t comment, const SeenCommand& command) {
  writer_.run("REPLACE INTO seen_commands VALUES (?, ?, ?)", comment, command.line,
              command.wasPolled);
}

void ChatChanges::savePollCursor(const std::string& repository, const Json& cursor) {
  writer_.run("REPLACE INTO settings VALUES (?, ?)", "polled:" + repository, dump(cursor));
}

}  // namespace sweepd
