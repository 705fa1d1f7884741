#pragma once

#include <string>

#include "api/http/signing.hpp"

namespace sweepd {

/// The prefix lets a secret scanner recognise one.
inline std::string newTokenSecret() {
  constexpr size_t kRandomBytes = 24;
  return "swd_" + randomHex(kRandomBytes);
}

}  // namespace sweepd
