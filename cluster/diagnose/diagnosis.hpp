#pragma once

#include <deque>
#include <map>

#include "cluster/diagnose/patterns.hpp"
#include "cluster/protocol/folder.hpp"

namespace sweepd {

/// Reads a log once and keeps at most one finding per signature, so memory does not grow with the
/// log. The verdict is the earliest line of the most specific tier that later lines did not show to
/// be survivable.
class Diagnosis {
 public:
  explicit Diagnosis(const Patterns& patterns) : patterns_(&patterns) {}

  LineFacts feed(const std::string& line);
  /// For a caller that knows better than the log does.
  void markReady();

  /// A failure with an empty cause when the log looks healthy.
  [[nodiscard]] Failure verdict() const;
  /// The log shows something from which the job cannot recover.
  [[nodiscard]] bool doomed() const;
  /// The verdict rests on a line that names its cause, not on a wrapper or a hint.
  [[nodiscard]] bool specific() const;
  [[nodiscard]] const std::string& phase() const { return phase_; }
  /// The server could not bind and has not come up since, so whoever answered the client was
  /// somebody else.
  [[nodiscard]] const Failure& lostPort() const { return lostPort_; }

 private:
  struct Finding {
    const Signature* signature = nullptr;
    int64_t lineNumber = 0;
    std::optional<bool> afterReady;  ///< unknown in a log that begins mid-run
    Failure failure;
  };

  void followPhase(const LineFacts& facts);
  void match(size_t index, const std::string& line, Failure failure);
  bool passesCheck(size_t index, std::string_view line, Failure& failure);
  std::optional<Finding> forgive(const std::function<bool(int)>& tierIsForgiven);
  [[nodiscard]] const Finding* best() const;

  const Patterns* patterns_;
  std::map<size_t, Finding> findings_;
  std::optional<Finding> forgiven_;
  Failure lostPort_;
  std::array<std::string, 2> recent_;
  std::string phase_;
  bool ready_ = false;
  bool announced_ = false;
  int64_t lines_ = 0;
  int64_t resultLine_ = 0;  ///< where the log last showed a valid result, if nothing has voided it
  double succeeded_ = 0;
};

/// The verdict on a whole file, read in pieces.
Failure explainLog(int fd, const Patterns& patterns);

}  // namespace sweepd
