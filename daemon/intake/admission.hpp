#pragma once

#include <map>
#include <set>
#include <vector>

#include "daemon/config/config.hpp"
#include "daemon/intake/request.hpp"
#include "store/model/point.hpp"

/// Turns planned rows into points that this fleet can run. Pure.
namespace sweepd {

inline constexpr auto kRevisionLaunches = "sweepd/launches.yaml";

/// A sweep that is not stored yet.
struct Draft {
  Sweep sweep;
  /// Without those that went to an overflow, unless they were returned.
  std::vector<Point> points;
  /// Launches, identities and manifests, by digest.
  std::map<std::string, Json> blobs;
  std::vector<Problem> warnings;
  /// The inputs and recipe files of its points.
  std::set<std::string> inputFiles;

  [[nodiscard]] Strings warningTexts() const;
};

/// Takes a large sweep's points as they are made, so that they are never all in memory.
struct Overflow {
  size_t batchSize = SIZE_MAX;
  std::function<void(std::vector<Point>)> take;
};

/// Gives all rows of a plan to a sink.
using RowSource = std::function<void(const MatrixSink&)>;

/// The revision's own launches, then the configuration's.
std::vector<Launch> launchesFor(const Config& config, const Catalog& catalog, Problems& problems);

/// Throws InputError with every cause when any point could never run.
Draft admit(const Config& config, const Catalog& catalog, const Plan& plan,
            const SweepRequest& request, const Overflow& overflow = {});
Draft admit(const Config& config, const Catalog& catalog, const RowSource& rows,
            const SweepRequest& request, const Overflow& overflow);

}  // namespace sweepd
