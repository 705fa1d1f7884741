#pragma once

#include "recipes/base/problems.hpp"
#include "recipes/base/text.hpp"

namespace sweepd {

/// Lines for people: errors first, and those of one kind together. Of a kind with more than
/// `mostOfKind`, the rest are only counted.
Strings groupedLines(const std::vector<Problem>& problems, size_t mostOfKind);

}  // namespace sweepd
