#pragma once

#include "recipes/base/energy_log.hpp"
#include "recipes/row/row.hpp"

namespace sweepd {

/// InferenceX's power fields over the window that the client's file `raw` states. Where anything is
/// amiss there are no figures, only `power_valid` 0 and a `power_note` that says why.
Json powerFields(const EnergyLog& log, const Json& raw, const Row& row);

}  // namespace sweepd
