#pragma once

#include "cluster/jobs/cluster_report.hpp"

namespace sweepd::slurm {

/// The value of sinfo's `--format` that `parseNodes` reads. The reason is last, since it may hold a
/// bar.
inline constexpr auto kNodeFormat = "%N|%P|%a|%T|%G|%E";

std::vector<ListedNode> parseNodes(const std::string& listing);
/// From `scontrol --oneliner show reservation`, with times in seconds since the epoch.
std::vector<Maintenance> parseMaintenance(const std::string& listing);

}  // namespace sweepd::slurm
