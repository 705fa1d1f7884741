#pragma once

#include <map>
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
  std::vector<Point> points;
  /// Launches, identities and manifests, by digest.
  std::map<std::string, Json> blobs;
  std::vector<Problem> warnings;

  [[nodiscard]] Strings warningTexts() const;
};

/// The revision's own launches, then the configuration's.
std::vector<Launch> launchesFor(const Config& config, const Catalog& catalog, Problems& problems);

/// Throws InputError with every cause when any point could never run.
Draft admit(const Config& config, const Catalog& catalog, const Plan& plan,
            const SweepRequest& request);

}  // namespace sweepd
