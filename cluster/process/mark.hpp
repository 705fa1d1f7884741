#pragma once

#include <sys/types.h>
#include <string>
#include <vector>

/// Finds a job's processes after their supervisors were killed. The mark is a value of
/// RLIMIT_LOCKS, which Linux no longer enforces. A variable would not do: vLLM and SGLang overwrite
/// their environment when they rename a process.
namespace sweepd {

/// Every later child and its descendants bear the mark too.
void markThisProcess(const std::string& name);
/// This user's living processes that bear it.
std::vector<pid_t> markedProcesses(const std::string& name);

}  // namespace sweepd
