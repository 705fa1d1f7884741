#pragma once

#include "daemon/config/config.hpp"
#include "recipes/catalog/matrix_row.hpp"

namespace sweepd::cli {

/// Whether the configured pools can run the rows. A site may serve only some recipes, so what
/// cannot run here is a warning.
void checkFleet(const Config& config, const Catalog& catalog, const Matrix& rows,
                Problems& problems);

}  // namespace sweepd::cli
