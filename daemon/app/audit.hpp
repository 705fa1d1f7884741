#pragma once

#include <string>

#include "api/commands/caller.hpp"
#include "daemon/state/daemon_state.hpp"

namespace sweepd {

/// What a command did, as the audit log shows it.
struct AuditedAction {
  std::string verb;
  std::string target;
  std::string detail;
};

inline void audit(Transaction& transaction, const Caller& caller, const AuditedAction& action) {
  transaction.access().audit(caller.nameInAudit(), action.verb, action.target, action.detail);
  transaction.log(LogLevel::Info, action.verb + " " + action.target, {{"actor", caller.name}});
}

/// One transaction with its entry in the audit log. It wakes the clusters' loops.
inline void writeAudited(DaemonState& state, const Caller& caller, const AuditedAction& action,
                         const DaemonState::Change& change) {
  state.write([&](Transaction& transaction) {
    change(transaction);
    audit(transaction, caller, action);
  });
  state.wakeups().wake();
}

}  // namespace sweepd
