#pragma once

#include "recipes/base/names.hpp"

namespace sweepd {

/// What a point waits for, as `why` tells it.
enum class WaitCode {
  Canary,
  Preflight,
  Import,
  BackOff,
  Paused,
  ClusterDown,
  Quarantine,
  PoolFull,
  Turn,
  NoPool,
  Scheduler
};

constexpr auto namesOf(WaitCode /*tag*/) {
  return std::to_array<Named<WaitCode>>({
      {WaitCode::Canary, "canary"},
      {WaitCode::Preflight, "preflight"},
      {WaitCode::Import, "import"},
      {WaitCode::BackOff, "back-off"},
      {WaitCode::Paused, "paused"},
      {WaitCode::ClusterDown, "cluster-down"},
      {WaitCode::Quarantine, "quarantine"},
      {WaitCode::PoolFull, "pool-full"},
      {WaitCode::Turn, "turn"},
      {WaitCode::NoPool, "no-pool"},
      {WaitCode::Scheduler, "slurm"},
  });
}

struct WaitReason {
  WaitCode code = WaitCode::Turn;
  std::string text;
};

}  // namespace sweepd
