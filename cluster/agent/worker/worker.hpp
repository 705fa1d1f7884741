#pragma once

namespace sweepd::agent {

/// The body of `sweepd-agent worker`. messages.hpp says what a worker is.
int runWorker();

}  // namespace sweepd::agent
