#pragma once

#include "recipes/compile/compilation.hpp"

namespace sweepd::srt {

/// The benchmark or, for an eval row, the eval that takes its place.
Process clientProcess(Compilation& job);

}  // namespace sweepd::srt
