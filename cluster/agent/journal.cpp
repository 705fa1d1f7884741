#include "cluster/agent/journal.hpp"

#include <unistd.h>

namespace sweepd {

void say(const std::string& text) { writeAll(STDERR_FILENO, "[sweepd] " + text + "\n"); }

Journal::Journal(AttemptFolder folder) : folder_(std::move(folder)) {
  progress_.startedAt = wallClockMs();
}

void Journal::enter(const std::string& phase) {
  // Phases repeat for a draft model, and ranks interleave theirs; the list stays bounded all the
  // same.
  if (phase.empty() || phase == this->phase() ||
      (progress_.phases.size() >= 200 && phase != "teardown")) {
    return;
  }
  progress_.phases.push_back({phase, wallClockMs()});
}

bool Journal::beat() {
  const int64_t now = steadyClockMs();
  const std::string state = phase() + std::to_string(progress_.port) + "/" +
                            std::to_string(progress_.slotsDone) + (progress_.ready ? "r" : "");
  if (now >= nextBeat_ || state != written_) {
    ++progress_.beat;
    nextBeat_ = now + 2000;
    written_ = state;
    try {
      writeAtomically(folder_.progress(), toWire(progress_));
    } catch (const std::system_error&) {
      // A passing fault of shared storage must not end a healthy measurement.
      nextBeat_ = now + 500;
    }
  }
  if (now < nextLook_) return true;
  nextLook_ = now + 500;
  return !folder_.revoked();
}

void Journal::close() {
  ++progress_.beat;
  progress_.endedAt = wallClockMs();
  for (int tries = 1;; ++tries) {
    try {
      return writeAtomically(folder_.outcome(), toWire(progress_));
    } catch (const std::system_error&) {
      if (tries == 5 || folder_.revoked()) throw;
      // On a full disk, the workspace is what can go.
      std::error_code ignored;
      fs::remove_all(folder_.workspace(), ignored);
      usleep(500'000);
    }
  }
}

}  // namespace sweepd
