#pragma once

#include <string>

namespace sweepd {

/// Says how `head` changed the history in `base`, and what to do about it.
std::string explainRewrite(const std::string& base, const std::string& head);

}  // namespace sweepd
