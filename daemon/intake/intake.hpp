#pragma once

#include "daemon/intake/planner.hpp"
#include "daemon/loop/engine.hpp"

namespace sweepd {

/// The door through which sweeps come in.
struct Intake {
  explicit Intake(Engine& owner) : engine(owner) {}

  Commands::Submitted submit(const Json& body, const Caller& caller);
  void retry(int64_t sweepId, int64_t pointId, const Caller& caller);
  /// Freezes the revision and stores the sweep. The caller holds `mutex`.
  Sweep take(Planned& planned, const Caller& caller, bool carries);

  Engine& engine;
  Planner planner;
  /// Held from looking at earlier sweeps until the new one is stored, and by retention while it
  /// deletes.
  std::mutex mutex;
};

}  // namespace sweepd
