#pragma once

#include "daemon/intake/admission.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd {

/// For `if_changed`: hands each point the latest result of its identity that any sweep has measured
/// since then.
void reuseRecentResults(Database& db, const Config& config, Draft& draft, Time since);

}  // namespace sweepd
