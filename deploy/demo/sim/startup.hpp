#pragma once

#include <string>

#include "deploy/demo/sim/options.hpp"

/// The stand-in engine's start-up, which logs as vLLM's does.
namespace sweepd::sim {

inline constexpr auto kCrashLine =
    "RuntimeError: CUDA error: an illegal memory access was encountered";

void logLine(const std::string& line);

/// False when it ends in the failure that `--fail` asks for.
bool startUp(const Options& options);

}  // namespace sweepd::sim
