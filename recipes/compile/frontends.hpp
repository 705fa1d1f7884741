#pragma once

#include "recipes/compile/compilation.hpp"

namespace sweepd::srt {

/// Dynamo's front ends or a router, with nginx before them where there are several.
void addFrontends(Compilation& job);

}  // namespace sweepd::srt
