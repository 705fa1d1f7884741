#pragma once

#include "cluster/agent/decide/orders.hpp"
#include "cluster/agent/run/journal.hpp"

/// A failed attempt's job keeps its allocation, so that a person can look around in it.
namespace sweepd::agent {

/// Writes the folder's script that opens a shell where `failed` ran. The shell gets no secret,
/// since its variables are kept in a file.
void offerShell(const AttemptFolder& folder, const Spec& spec, Allocation allocation,
                PlacedOrder failed);

/// Returns early when the job is told to stop.
void holdAllocation(const AttemptFolder& folder, Journal& journal, Duration length);

}  // namespace sweepd::agent
