#pragma once

#include <map>
#include <optional>

#include "cluster/protocol/folder.hpp"
#include "cluster/protocol/progress.hpp"

namespace sweepd::simulation {

/// How one attempt goes on its node, from its start.
struct Course {
  Duration untilReady{};
  Duration perStep{};
  std::optional<Duration> untilFailure;
  Failure failure;
  /// Members that replace those of a valid result, and make it invalid.
  std::optional<Json> flaw;
  /// How long its outcome takes to show on the login node.
  Duration outcomeDelay{};
};

/// Otherwise it checks a node or the storage.
inline bool isBenchmark(const Spec& spec) { return spec.env.contains("RECIPE_KEY"); }
/// Names the point that a slot measures, with its sweep.
std::string pointIn(const Spec& spec, int64_t slot);

/// Speaks the real attempt folder's protocol, and runs no process.
class FakeAgent {
 public:
  enum class State { Running, Completed, Failed };

  FakeAgent(FileSystem& files, const fs::path& folder, Spec spec, Course course,
            const std::string& node, Time now);

  /// Does all that is due by `now`.
  State step(Time now);
  /// As on SIGTERM.
  void interrupt(Time now);

  [[nodiscard]] const Spec& spec() const { return spec_; }
  [[nodiscard]] const Course& course() const { return course_; }
  [[nodiscard]] const AttemptFolder& folder() const { return folder_; }
  /// The slots that the folder says are finished.
  [[nodiscard]] int64_t slotsReported() const { return slotsReported_; }

 private:
  State work(Time now);
  void writeResult(int64_t slot);
  void report(const fs::path& file);

  FileSystem& files_;
  AttemptFolder folder_;
  Spec spec_;
  Course course_;
  Time startedAt_;
  Progress progress_;
  int64_t slotsReported_ = 0;
};

}  // namespace sweepd::simulation
