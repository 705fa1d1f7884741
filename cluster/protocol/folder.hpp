#pragma once

#include "cluster/protocol/spec.hpp"

/// What an agent tells the daemon, and the attempt's folder through which both speak.
namespace sweepd {

struct Failure {
  std::string cause;  ///< empty for none
  std::string blame;
  std::string message;
  Strings lines;  ///< the deciding log line and those around it
  std::string line;
  std::string phase;
  std::string node;
  bool advancing = false;  ///< a deadline passed while work still moved
};
SWEEPD_WIRE(Failure, cause, blame, message, lines, line, phase, node, advancing)

struct PhaseStart {
  std::string name;
  int64_t at = 0;
};
SWEEPD_WIRE(PhaseStart, name, at)

/// progress.json while the agent runs, and outcome.json at its end.
struct Progress {
  int format = kFolderFormat;
  int64_t beat = 0;  ///< rises with every write, so that no two clocks need to agree
  int64_t startedAt = 0;
  int64_t endedAt = 0;
  Strings nodes;
  int port = 0;
  std::vector<PhaseStart> phases;
  bool ready = false;
  bool measuring = false;
  bool advancing = true;
  bool simulated = false;
  int64_t slotsDone = 0;     ///< slots finish in order
  bool interrupted = false;  ///< by a signal, whose reason only Slurm knows
  Failure failure;
  /// Should a result prove invalid: a fatal line of a server that lives on, or without a cause the
  /// client's last lines.
  Failure suspect;
};
SWEEPD_WIRE(Progress, format, beat, startedAt, endedAt, nodes, port, phases, ready, measuring,
            advancing, simulated, slotsDone, interrupted, failure, suspect)

struct Claim {
  int format = kFolderFormat;
  std::string job;  ///< empty when the daemon took the claim to revoke it
};
SWEEPD_WIRE(Claim, format, job)

/// What the daemon knows of the jobs that a launcher submitted itself.
struct LauncherJobs {
  bool waiting = false;
  Strings logs;
};
SWEEPD_WIRE(LauncherJobs, waiting, logs)

class AttemptFolder {
 public:
  explicit AttemptFolder(fs::path path) : path_(std::move(path)) {}

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] fs::path spec() const { return path_ / "spec.json"; }
  [[nodiscard]] fs::path secrets() const { return path_ / ".secrets.json"; }
  [[nodiscard]] fs::path log() const { return path_ / "job.log"; }
  [[nodiscard]] fs::path progress() const { return path_ / "progress.json"; }
  [[nodiscard]] fs::path outcome() const { return path_ / "outcome.json"; }
  [[nodiscard]] fs::path launcherJobs() const { return path_ / "jobs.json"; }
  [[nodiscard]] fs::path workspace() const { return path_ / "workspace"; }
  [[nodiscard]] fs::path artifacts() const { return path_ / "artifacts"; }
  [[nodiscard]] fs::path results(int64_t slot) const {
    return path_ / "results" / std::to_string(slot);
  }
  [[nodiscard]] fs::path revision(const std::string& name) const {
    return path_.parent_path().parent_path() / "revisions" / name;
  }

  /// True for the one caller that wins. Never creates the folder.
  [[nodiscard]] bool claim(const std::string& job) const;
  [[nodiscard]] std::optional<Claim> claimant() const;
  /// No agent starts here afterwards, and a running one stops.
  void revoke() const;
  [[nodiscard]] bool revoked() const;

 private:
  fs::path path_;
};

template <class Type>
std::optional<Type> readWire(const fs::path& path) {
  const auto text = readFile(path, size_t{16} << 20U);
  return text ? fromWire<Type>(*text) : std::nullopt;
}

}  // namespace sweepd
