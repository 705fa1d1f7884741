#pragma once

#include "cluster/site/messages.hpp"
#include "daemon/config.hpp"
#include "recipes/launch/layout.hpp"
#include "store/records.hpp"

/// Turns points into exactly what a cluster is handed. Pure, so `sweepd render` shows the same.
namespace sweepd {

/// What the dispatcher chose for one attempt.
struct Assignment {
  const Config& config;
  const Pool& pool;
  const Sweep& sweep;
  const Launch& launch;
  std::string token;
  std::string runnerName;
  std::string probation;
  Strings exclude;
};

Layout layoutOn(const Pool& pool, const Launch& launch, const Point& point);
/// On an exclusive pool a job holds whole nodes.
int64_t gpusHeld(const Pool& pool, const Layout& layout);

/// `points` share one server start, and are in the order of their slots.
Submission jobFor(const Assignment& assignment, const std::vector<Point>& points);
Submission preflightFor(const Assignment& assignment, const Point& point);
Submission importFor(const Assignment& assignment, const Point& point);
/// Where the pool keeps an image. Empty when the point's job needs no import.
std::string imageFile(const Pool& pool, const Launch& launch, const Point& point);

}  // namespace sweepd
