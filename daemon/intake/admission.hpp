#pragma once

#include "daemon/config.hpp"
#include "daemon/intake/request.hpp"
#include "store/records.hpp"

/// Turns planned rows into points that this fleet can run. Pure.
namespace sweepd {

inline constexpr auto kRevisionLaunches = "sweepd/launches.yaml";

/// A sweep that is not stored yet.
struct Draft {
  Sweep sweep;
  std::vector<Point> points;
  std::map<std::string, Json> blobs;
  Strings warnings;
};

/// The revision's own launches, then the configuration's.
std::vector<Launch> launchesFor(const Config& config, const Catalog& catalog, Problems& problems);

/// Throws InputError with every cause when any point could never run.
Draft admit(const Config& config, const Catalog& catalog, const Plan& plan,
            const SweepRequest& request);

/// Names the pools that can run the point. Throws InputError when there is none.
void assignLane(const Config& config, const Launch& launch, Point& point);

}  // namespace sweepd
