#pragma once

#include "cluster/process/child.hpp"

namespace sweepd {

/// How to reach a login node.
struct ShellAccess {
  std::optional<std::string> ssh;  ///< user@host; absent for this host
  Strings sshOptions;
  fs::path controlDir;  ///< for ssh's shared connection
};

inline constexpr Duration kRequestDeadline = 200s;

Finished runOnLoginNode(const ShellAccess& access, const Strings& arguments,
                        Duration deadline = kRequestDeadline, std::string_view input = {});

}  // namespace sweepd
