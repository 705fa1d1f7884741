#pragma once

#include <unordered_set>

#include "cluster/diagnose/patterns.hpp"

namespace sweepd {

/// A progress bar. Its total is 0 where there is none.
struct Bar {
  int64_t done = 0;
  int64_t total = 0;
};

/// Tells output from progress. A log that merely grows proves nothing.
class LogAdvance {
 public:
  void feed(std::string_view line, const LineFacts& facts);

  /// How many lines were progress.
  [[nodiscard]] int64_t steps() const { return steps_; }
  /// How many of those showed a server at work.
  [[nodiscard]] int64_t batches() const { return batches_; }
  /// There is none in any other phase than the loading of weights.
  [[nodiscard]] Bar weightsBar() const { return weightsBar_; }

 private:
  void followPhase(std::string_view phase, std::string_view line);
  /// True for a line that is not among the recent ones.
  bool remember(const std::string& line);

  std::unordered_set<size_t> recentLines_;
  std::unordered_set<size_t> olderLines_;
  bool isKnownEngine_ = false;
  bool serverIsUp_ = false;
  int64_t steps_ = 0;
  int64_t batches_ = 0;
  Bar weightsBar_;
};

/// The line without dates, clock times, epoch stamps and a progress bar's timing.
std::string withoutTimes(std::string_view line);

}  // namespace sweepd
