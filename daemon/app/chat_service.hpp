#pragma once

#include "api/commands/chat.hpp"
#include "daemon/intake/planner.hpp"
#include "daemon/state/daemon_state.hpp"

namespace sweepd {

class ChatService final : public ChatCommands {
 public:
  ChatService(DaemonState& state, SweepPlanner& planner) : state_(state), planner_(planner) {}

  void change(const std::function<void(ChatChanges&)>& change) override;
  FetchedPull fetchPull(const PullToFetch& pull) override;
  bool sweepsDraftsAt(const std::string& commit) override;

 private:
  DaemonState& state_;
  SweepPlanner& planner_;
};

}  // namespace sweepd
