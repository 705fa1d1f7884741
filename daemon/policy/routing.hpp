#pragma once

#include <string>
#include <variant>

#include "daemon/config/config.hpp"
#include "recipes/launch/layout.hpp"
#include "store/model/point.hpp"

/// Which pools can run a point, and what it needs of them.
namespace sweepd {

/// Throws InputError when the point cannot be laid on the pool's kind of node.
Layout layoutOn(const Pool& pool, const Launch& launch, const PointSpec& point);

/// On an exclusive pool a job holds whole nodes.
int64_t gpusHeld(const Pool& pool, const Layout& layout);

/// Throws InputError when no pool can run the point.
Routing routePoint(const Config& config, const Launch& launch, const PointSpec& point);

/// Why a point that was accepted can no longer run.
struct Misfit {
  std::string reason;

  static Misfit on(const Pool& pool, const InputError& error);
};

/// For a queued point under a new configuration. It keeps those of its pools that still fit, or
/// else gets the ones that serve it now. If its pools are gone, it waits for their return.
std::variant<Routing, Misfit> reroutePoint(const Config& config, const Launch& launch,
                                           const Point& point);

}  // namespace sweepd
