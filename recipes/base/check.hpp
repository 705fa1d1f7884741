#pragma once

#include <stdexcept>

namespace sweepd {

/// A bug of sweepd's own. Bad input and odd output of a cluster are ordinary errors.
class BrokenInvariant : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

void checkInvariant(bool holds, const char* condition, const char* function);

}  // namespace sweepd

/// Always on. It throws, which rolls the transaction back and leaves the daemon running.
#define SWEEPD_CHECK(condition) \
  ::sweepd::checkInvariant(static_cast<bool>(condition), #condition, __func__)
