#pragma once

#include <functional>
#include <vector>

#include "api/routes/exchange.hpp"

namespace sweepd {

/// For a route that needs no token.
inline constexpr std::optional<Role> kAnyone;

struct Route {
  std::string method;
  std::string path;  ///< as OpenAPI writes it; `{path}` takes all that is left
  std::optional<Role> role;
  std::function<http::Response(const Exchange&)> handle;
  /// Of a GET. Every other method is slow.
  http::Workload workload = http::Workload::Quick;
};

using Routes = std::vector<Route>;

// Each is in the file of its name.
Routes sweepRoutes();
Routes pointRoutes();
Routes resultRoutes();
Routes attemptRoutes();
Routes fleetRoutes();
Routes teamRoutes();
Routes accessRoutes();
Routes chatRoutes();
Routes eventRoutes();
Routes serviceRoutes();

/// The filters that the lists of sweeps and of points share.
store::PointTraits pointTraitsIn(const Exchange& exchange);

}  // namespace sweepd
