#pragma once

#include <string>
#include <string_view>

namespace sweepd {

std::string hex(std::string_view bytes);
/// In hex.
std::string sha256(std::string_view bytes);

}  // namespace sweepd
