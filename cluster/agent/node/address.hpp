#pragma once

#include <optional>
#include <string>

namespace sweepd::agent {

/// The IPv4 address under which other nodes reach this one: that of the named interface, else the
/// scheduler's where it is a number, else that of the default route's interface.
std::optional<std::string> findOwnIp(const std::string& networkInterface,
                                     const std::string& schedulersAddress);

}  // namespace sweepd::agent
