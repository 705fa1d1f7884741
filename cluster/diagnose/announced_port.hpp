#pragma once

#include <optional>
#include <string_view>

namespace sweepd {

/// The port in a line with which a server says where it listens, such as `Uvicorn running on
/// http://0.0.0.0:8888`.
std::optional<int> announcedPort(std::string_view line);

}  // namespace sweepd
