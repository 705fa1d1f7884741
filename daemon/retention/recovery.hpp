#pragma once

#include "daemon/state/daemon_state.hpp"

namespace sweepd {

/// Writes into the attempt's kept `folder` what a restored database would lack of its results.
void writeRecoveryRecord(DaemonState& state, const Attempt& attempt, const fs::path& folder);
/// At the first start after a restore, gives points the results that came after the
/// backup.
void recoverAfterRestore(DaemonState& state);

}  // namespace sweepd
