#pragma once

#include <functional>

#include "cluster/agent/run/workers.hpp"

namespace sweepd::agent {

/// Records what the job's own GPUs draw. A meter that fails costs the figures, and never the run.
class Meters {
 public:
  /// `pause` lets the workers report. No meter starts on a node without a GPU tool.
  Meters(const Spec& spec, Workers& workers, std::function<void()> pause);

  /// Forgets what was read so far, and waits for a reading that precedes the client.
  void begin();
  /// Waits for one that follows it. Empty when nothing was read.
  EnergyLog finish();

 private:
  struct Meter {
    WorkerHandle* worker = nullptr;
    Strings roles;  ///< of its GPUs
  };

  void awaitReadings();

  std::vector<Meter> meters_;
  std::function<void()> pause_;
};

}  // namespace sweepd::agent
