#pragma once

#include "store/changes/access.hpp"
#include "store/model/chat.hpp"
#include "store/model/sweep.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd {

/// All that chat-ops may change, inside one transaction.
class ChatChanges {
 public:
  ChatChanges(Writer& writer, Time now) : writer_(writer), now_(now) {}

  Database& db();
  [[nodiscard]] Time now() const { return now_; }

  /// False for one that came before.
  bool addDelivery(const std::string& guid, DeliveryKind kind, const Json& payload);
  /// Only its guid stays, to recognise a repeat.
  void finishDelivery(Delivery delivery);
  void postponeDelivery(Delivery delivery, Duration delay);

  PullRequest changePull(PullNumber number, const std::function<void(PullRequest&)>& change);
  void approveCommit(PullNumber number, const std::string& commit, const std::string& actor);

  /// False when the sweep has ended already, and then nothing changes.
  bool publishAtEnd(SweepId sweep);
  /// Unless the sweep has ended, or has an address already.
  void tellSlackAtEnd(SweepId sweep, const SlackAddress& address);

  void countUnpublishedMerge();
  void markCommandSeen(int64_t comment, const SeenCommand& command);
  void savePollCursor(const std::string& repository, const Json& cursor);

  void markAnnounced(EventId event);
  void enqueue(Outgoing outgoing, Duration delay = {});
  void removeOutgoing(const Outgoing& outgoing);
  /// It is counted, and stays until an operator sends it again.
  void dropOutgoing(Outgoing outgoing, const std::string& error);
  void resendOutgoing(Outgoing outgoing, const std::string& actor);
  void postponeOutgoing(Outgoing outgoing, Duration delay);
  void keepQuiet(const std::string& target, Duration time);

 private:
  Writer& writer_;
  Time now_;
};

}  // namespace sweepd
