#pragma once

#include <set>

#include "api/commands/sweeps.hpp"
#include "daemon/intake/admission.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd {

/// Further runs go into sweeps of their own, since a sweep that has succeeded never runs again.
struct Confirmations {
  std::map<SweepId, Draft> drafts;  ///< by the sweep that they add to
  std::set<SweepId> underWay;       ///< those that already run some of the points
};

Confirmations planConfirmations(Database& db, const ExtraRuns& wanted);

}  // namespace sweepd
