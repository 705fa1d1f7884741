#pragma once

#include "daemon/tracking/polled_attempt.hpp"

namespace sweepd {

/// What is left to do for an attempt whose poll cannot be recorded, because its stored records
/// contradict each other. Its job runs on while it is wanted. Once the job has ended, the attempt
/// and its points fail, which frees its GPUs and keeps its folder.
Step recordFault(Transaction& transaction, const PolledAttempt& polled, const std::string& error);

}  // namespace sweepd
