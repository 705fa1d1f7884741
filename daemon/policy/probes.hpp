#pragma once

#include "recipes/identity/identity.hpp"
#include "store/model/point.hpp"

namespace sweepd {

/// A new point that differs from `sample`, whose identity this is, only in its concurrency.
Point probeAt(const Point& sample, const Identity& identity, int64_t conc);

}  // namespace sweepd
