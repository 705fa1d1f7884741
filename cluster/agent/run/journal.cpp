#include "cluster/agent/run/journal.hpp"

#include <unistd.h>

#include <thread>

#include "cluster/process/clock.hpp"

namespace sweepd::agent {
namespace {

constexpr Duration kHeartbeat = 2s;
constexpr Duration kStorageRetry = 500ms;

bool isKnownToBeRevoked(const AttemptFolder& folder) {
  try {
    return folder.isRevoked();
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace

void say(const std::string& text) { writeAll(STDERR_FILENO, "[sweepd] " + text + "\n"); }

Journal::Journal(AttemptFolder folder) : folder_(std::move(folder)) {
  progress_.startedAt = wallClock();
}

std::optional<std::string> Journal::phase() const {
  if (progress_.phases.empty()) return std::nullopt;
  return progress_.phases.back().name;
}

void Journal::enter(const std::string& phase) {
  // Phases repeat for a draft model, and ranks interleave theirs.
  constexpr size_t kMaxPhases = 200;
  const bool hasRoom = progress_.phases.size() < kMaxPhases || phase == phases::kTeardown;
  if (hasRoom && phase != this->phase()) progress_.phases.push_back({phase, wallClock()});
}

void Journal::beat() {
  const SteadyTime now = steadyClock();
  const Milestones current{progress_.phases.size(), progress_.port, progress_.slotsDone,
                           progress_.ready};
  if (now < nextBeat_ && current == written_) return;
  ++progress_.beat;
  written_ = current;
  try {
    writeAtomically(folder_.progress(), wire::toLine(progress_));
    nextBeat_ = now + kHeartbeat;
  } catch (const std::system_error&) {
    nextBeat_ = now + kStorageRetry;
  }
}

bool Journal::isRevoked() {
  const SteadyTime now = steadyClock();
  if (now < nextLook_) return false;
  nextLook_ = now + 500ms;
  return isKnownToBeRevoked(folder_);
}

void Journal::close() {
  constexpr int kTries = 5;
  ++progress_.beat;
  progress_.endedAt = wallClock();
  for (int tries = 1;; ++tries) {
    try {
      return writeAtomically(folder_.outcome(), wire::toLine(progress_));
    } catch (const std::system_error&) {
      if (tries == kTries || isKnownToBeRevoked(folder_)) throw;
    }
    // On a full disk, the workspace is what can go.
    std::error_code ignored;
    fs::remove_all(folder_.workspace(), ignored);
    std::this_thread::sleep_for(kStorageRetry);
  }
}

}  // namespace sweepd::agent
