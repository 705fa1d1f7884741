#pragma once

#include <array>
#include <functional>
#include <map>

#include "cluster/diagnose/patterns.hpp"
#include "recipes/base/failure.hpp"

namespace sweepd {

/// Not called before the log has a line. It gives the same patterns each time.
using PatternSource = std::function<const Patterns&()>;

/// Reads a log once and keeps at most one finding per signature, so memory does not grow with the
/// log. The verdict is the earliest line of the most specific tier that later lines did not show to
/// be survivable.
class Diagnosis {
 public:
  explicit Diagnosis(PatternSource patterns) : patterns_(std::move(patterns)) {}
  explicit Diagnosis(const Patterns& patterns)
      : patterns_([&]() -> const Patterns& { return patterns; }) {}

  LineFacts feed(const std::string& line);
  /// For a caller that knows better than the log does.
  void markReady();

  /// Nothing when the log looks healthy.
  [[nodiscard]] std::optional<Failure> verdict() const;
  /// The log shows something from which the job cannot recover.
  [[nodiscard]] bool showsFatalError() const;
  /// The verdict rests on a line that names its cause, not on a wrapper or a hint.
  [[nodiscard]] bool namesCause() const;
  [[nodiscard]] const std::optional<std::string>& phase() const { return phase_; }
  /// The server could not bind and has not come up since, so whoever answered the client was
  /// somebody else.
  [[nodiscard]] const std::optional<Failure>& lostPort() const { return lostPort_; }

 private:
  struct Finding {
    const Signature* signature = nullptr;
    int64_t lineNumber = 0;
    std::optional<bool> afterReady;  ///< unknown in a log that begins mid-run
    Failure failure;
    int64_t answeredWhenLastSeen = 0;

    [[nodiscard]] bool outranks(const Finding& other) const;
  };

  void followPhase(const LineFacts& facts);
  void followRun(const LineFacts& facts);
  [[nodiscard]] bool refusesMany() const;
  /// The server went on to answer so well that the finding did not decide its run.
  [[nodiscard]] bool isOutweighed(const Finding& finding) const;
  /// The exception that a wrapper speaks of, or else the finding itself.
  [[nodiscard]] const Finding& worthQuoting(const Finding& finding) const;
  void addContext(const std::string& line);
  void matchFirstSignature(const LineFacts& facts, const std::string& line, std::string_view lower);
  /// What a line that matches a signature stands for, unless the signature's check rejects it.
  std::optional<Failure> applyCheck(size_t index, std::string_view lower);
  void record(size_t index, const std::string& line, Failure failure);
  /// Drops the findings that are not fatal in these tiers, and gives the gravest of them.
  std::optional<Finding> dropSurvived(const std::function<bool(int)>& isSurvivedTier);
  [[nodiscard]] bool hasFinding(const std::function<bool(const Finding&)>& isWanted) const;
  [[nodiscard]] const Finding* decidingFinding() const;

  PatternSource patterns_;
  std::map<size_t, Finding> findings_;  ///< by signature
  std::optional<Finding> droppedAtReady_;
  std::optional<Failure> lostPort_;
  std::array<std::string, 2> recentLines_;
  std::optional<std::string> phase_;
  bool ready_ = false;
  bool announcedReady_ = false;
  int64_t lineNumber_ = 0;
  /// Where the log last showed a valid result, if nothing has voided it.
  std::optional<int64_t> resultLine_;
  double succeededRequests_ = 0;
  int64_t answered_ = 0;
  int64_t refused_ = 0;
  bool weightsAreLoaded_ = false;
  /// A healthy server was told to stop.
  bool isShuttingDown_ = false;
};

/// The verdict on a whole log. `readPiece` gives nothing at its end.
std::optional<Failure> explainLog(const std::function<std::string()>& readPiece,
                                  const Patterns& patterns);

}  // namespace sweepd
