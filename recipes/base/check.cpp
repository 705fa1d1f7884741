#include "recipes/base/check.hpp"

#include "recipes/base/format.hpp"

namespace sweepd {

void checkInvariant(bool holds, const char* condition, const char* function) {
  if (holds) return;
  throw BrokenInvariant(
      fmt::format("sweepd has a fault: `{}` is false in {}", condition, function));
}

}  // namespace sweepd
