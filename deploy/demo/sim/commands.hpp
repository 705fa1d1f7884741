#pragma once

#include "recipes/base/text.hpp"

/// The commands of `sweepd-sim`. Each gives its exit code.
namespace sweepd::sim {

int serve(const Strings& arguments);
int bench(const Strings& arguments);
int evaluate(const Strings& arguments);

}  // namespace sweepd::sim
