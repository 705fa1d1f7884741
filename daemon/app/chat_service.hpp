#pragma once

#include "api/commands/chat.hpp"
#include "daemon/state/daemon_state.hpp"

namespace sweepd {

class ChatService final : public ChatCommands {
 public:
  explicit ChatService(DaemonState& state) : state_(state) {}

  void change(const std::function<void(ChatChanges&)>& change) override;
  FetchedPull fetchPull(const PullToFetch& pull) override;

 private:
  DaemonState& state_;
};

}  // namespace sweepd
