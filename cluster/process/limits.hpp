#pragma once

/// Each raises a soft limit of this process, and so of its children, to the hard one.
namespace sweepd {

/// Slurm copies the submitter's soft limit into a job, and RDMA must lock far more than a service
/// may.
void allowLockingMemory();
void allowManyDescriptors();

}  // namespace sweepd
