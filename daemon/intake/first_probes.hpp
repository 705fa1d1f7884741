#pragma once

#include "daemon/intake/admission.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd {

/// Replaces each of a search's points, which stands for an arm, by that arm's first probes.
void chooseFirstProbes(Database& db, Draft& draft);

}  // namespace sweepd
