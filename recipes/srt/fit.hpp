#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/srt/bundle.hpp"

namespace sweepd {

/// A single-node row picks among a file's variants by what they state of it. A multi-node row must
/// have been left with one by its selector. Throws InputError unless exactly one fits.
Variant onlyFittingVariant(std::vector<Variant> variants, const Row& row, Rules rules);

}  // namespace sweepd
