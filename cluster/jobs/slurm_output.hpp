#pragma once

#include "cluster/jobs/job.hpp"
#include "cluster/process/child.hpp"

/// Readers of what Slurm's commands print.
namespace sweepd::slurm {

/// From seconds since the epoch. Slurm's words for no time give the epoch itself.
Time timeIn(const std::string& text);
/// The value of squeue's `--Format` that `parseQueue` reads.
std::string queueFormat();
std::vector<Job> parseQueue(const std::string& listing);
Receipt parseReceipt(const Finished& sbatch);
/// `a-[1-2,5],b` to `a-1 a-2 a-5 b`.
Strings expandHostList(const std::string& list);

}  // namespace sweepd::slurm
