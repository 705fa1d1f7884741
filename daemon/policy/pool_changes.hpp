#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/config/config.hpp"

/// Finds what a new configuration changes for the records that name a pool.
namespace sweepd {

/// All that decides which points each pool can run. The database remembers this text.
std::string describePools(const Config& config);

/// Each pool's cluster, from such a text. Nothing when it is damaged.
std::optional<std::map<std::string, std::string>> clustersInDescription(
    const std::string& description);

struct PoolRename {
  std::string from;
  std::string to;

  bool operator==(const PoolRename&) const = default;
};

/// A pool's name gains or loses its cluster's when another cluster starts or stops using its key.
std::vector<PoolRename> findPoolRenames(const std::map<std::string, std::string>& earlierClusters,
                                        const Config& config);

}  // namespace sweepd
