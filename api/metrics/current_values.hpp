#pragma once

#include <prometheus/metric_family.h>

#include <vector>

#include "api/metrics/metrics.hpp"

namespace sweepd {

/// The gauges and totals of one scrape, from the store and the operating system.
std::vector<prometheus::MetricFamily> readCurrentValues(Database& db, const ScrapeInputs& inputs,
                                                        Time startedAt);

}  // namespace sweepd
