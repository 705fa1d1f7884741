#pragma once

#include "daemon/loop/engine.hpp"

namespace sweepd {

/// One scheduling pass over every pool: commits an attempt for each point that has room, and
/// submits nothing. Gives the clusters that got work.
std::set<std::string> dispatch(Engine& engine);

}  // namespace sweepd
