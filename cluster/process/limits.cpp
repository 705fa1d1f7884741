#include "cluster/process/limits.hpp"

#include <sys/resource.h>

namespace sweepd {
namespace {

void raiseSoftLimit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(resource, &limit);
}

}  // namespace

void allowLockingMemory() { raiseSoftLimit(RLIMIT_MEMLOCK); }
void allowManyDescriptors() { raiseSoftLimit(RLIMIT_NOFILE); }

}  // namespace sweepd
