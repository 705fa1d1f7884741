#pragma once

#include "store/model/point.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd::views {

struct HistoryFilter {
  std::string recipe;
  std::optional<int64_t> conc;
  std::optional<std::string> sku;
  PointKind kind = PointKind::Throughput;
  int64_t sweeps = 0;  ///< how many of the recipe's latest
};

/// A row for each result, series by series and oldest first. Experiments are left out.
Json history(Database& db, const HistoryFilter& filter);

}  // namespace sweepd::views
