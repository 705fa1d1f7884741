#pragma once

#include "daemon/intake/admission.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd {

/// Marks each point whose like failed in an earlier sweep, and warns of it.
void recallFailures(Database& db, Draft& draft);

}  // namespace sweepd
