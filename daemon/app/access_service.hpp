#pragma once

#include "api/commands/access.hpp"
#include "daemon/state/daemon_state.hpp"

namespace sweepd {

class AccessService final : public AccessCommands {
 public:
  explicit AccessService(DaemonState& state) : state_(state) {}

  void change(const std::function<void(Database&, AccessChanges&)>& change) override;

  /// Writes operator.token at the first start, and again whenever that file or every operator is
  /// gone.
  void ensureOperatorToken();

 private:
  DaemonState& state_;
};

}  // namespace sweepd
