#pragma once

#include "cluster/protocol/spec.hpp"
#include "recipes/base/failure.hpp"
#include "recipes/base/phases.hpp"

namespace sweepd {

/// What an agent tells the daemon: progress.json while it runs, and outcome.json at its end.
struct Progress {
  int format = kFolderFormat;
  int64_t beat = 0;  ///< rises with every write, so that no two clocks need to agree
  std::optional<Time> startedAt;
  std::optional<Time> endedAt;
  Strings nodes;
  std::optional<int> port;
  std::vector<PhaseStart> phases;
  std::optional<std::string> probeAnswer;  ///< the last, while a server is not ready
  bool ready = false;
  bool measuring = false;
  bool advancing = true;
  bool simulated = false;
  int64_t slotsDone = 0;     ///< slots finish in order
  bool interrupted = false;  ///< by a signal, whose reason only the scheduler knows
  std::optional<Failure> failure;
  std::optional<Time> heldUntil;  ///< the job keeps its allocation until then

  /// These two explain a result that proves invalid. The first is a fatal line of a server that
  /// lives on.
  std::optional<Failure> serverFault;
  Strings clientLastLines;
};

void to_json(Json& json, const Progress& progress);
void from_json(const Json& json, Progress& progress);

}  // namespace sweepd
