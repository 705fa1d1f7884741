#pragma once

#include "recipes/base/names.hpp"

namespace sweepd {

/// What an engine's process does for a deployment. An aggregated one does both halves.
enum class WorkerRole { Prefill, Decode, Aggregated };

constexpr auto namesOf(WorkerRole /*tag*/) {
  using enum WorkerRole;
  return std::to_array<Named<WorkerRole>>(
      {{Prefill, "prefill"}, {Decode, "decode"}, {Aggregated, "worker"}});
}

/// The two blocks of a multi-node row.
inline constexpr std::array kPrefillAndDecode{WorkerRole::Prefill, WorkerRole::Decode};

}  // namespace sweepd
