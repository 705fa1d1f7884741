#pragma once

#include <set>
#include "recipes/base/json.hpp"

namespace sweepd::srt {

/// Replaces each port that a recipe spells out by a placeholder, and gives their numbers. Equal
/// numbers get equal placeholders, so whatever had to agree still does.
std::set<int> replaceOwnPorts(Json& recipe);

/// The name of the port that stands for such a number.
std::string ownPortName(int number);

inline constexpr int kLmcachePort = 8750;
inline constexpr int kLmcacheHttpPort = 8751;

}  // namespace sweepd::srt
