#pragma once

#include "daemon/config/pool.hpp"
#include "recipes/launch/launch.hpp"

namespace sweepd {

/// The images that a job starts on the pool, the row's first.
Strings imagesOn(const Pool& pool, const Launch& launch, const Row& row);

/// Where the pool keeps an image. Nothing when it has no containers.
std::optional<std::string> imageFileOn(const Pool& pool, const std::string& image);

}  // namespace sweepd
