#pragma once

#include "recipes/base/text.hpp"

/// Stands in for the mounts of a container, where a pool has none.
namespace sweepd::agent {

/// The host's folders, by the paths under which a program expects them.
using Folders = std::map<std::string, std::string>;

/// Gives this process and its children a root of their own, with the host's files and these
/// folders. `emptyFolder` becomes its mount point. False where the kernel allows no private mounts.
/// No other thread may be running.
bool mountPrivately(const Folders& folders, const std::string& emptyFolder);

/// Replaces each path in the text that starts at one of the folders by the host's.
std::string withHostPaths(const std::string& text, const Folders& folders);

}  // namespace sweepd::agent
