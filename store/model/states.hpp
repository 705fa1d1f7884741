#pragma once

#include <map>

#include "recipes/base/names.hpp"

/// The states of sweeps, points and attempts, and the steps between them. Queries, indexes and
/// triggers spell out these names too.
namespace sweepd {

enum class SweepState { Queued, Running, Succeeded, Failed, Cancelled };

constexpr auto namesOf(SweepState /*tag*/) {
  using enum SweepState;
  return std::to_array<Named<SweepState>>({
      {Queued, "queued"},
      {Running, "running"},
      {Succeeded, "succeeded"},
      {Failed, "failed"},
      {Cancelled, "cancelled"},
  });
}

enum class PointState {
  Queued,
  Submitted,
  Starting,
  Running,
  Succeeded,
  Reused,
  Failed,
  Skipped,
  Cancelled
};

constexpr auto namesOf(PointState /*tag*/) {
  using enum PointState;
  return std::to_array<Named<PointState>>({
      {Queued, "queued"},
      {Submitted, "submitted"},
      {Starting, "starting"},
      {Running, "running"},
      {Succeeded, "succeeded"},
      {Reused, "reused"},
      {Failed, "failed"},
      {Skipped, "skipped"},
      {Cancelled, "cancelled"},
  });
}

enum class AttemptState { Submitting, Submitted, Running, Succeeded, Failed, Cancelled };

constexpr auto namesOf(AttemptState /*tag*/) {
  using enum AttemptState;
  return std::to_array<Named<AttemptState>>({
      {Submitting, "submitting"},
      {Submitted, "submitted"},
      {Running, "running"},
      {Succeeded, "succeeded"},
      {Failed, "failed"},
      {Cancelled, "cancelled"},
  });
}

bool mayBecome(SweepState from, SweepState to);
bool mayBecome(PointState from, PointState to);
bool mayBecome(AttemptState from, AttemptState to);

/// How many of a sweep's points are in each state.
class PointCounts {
 public:
  void add(PointState state, int64_t count) { counts_[state] += count; }

  [[nodiscard]] int64_t of(PointState state) const {
    return counts_.contains(state) ? counts_.at(state) : 0;
  }
  [[nodiscard]] int64_t dispatched() const {
    return of(PointState::Submitted) + of(PointState::Starting) + of(PointState::Running);
  }
  [[nodiscard]] int64_t withResult() const {
    return of(PointState::Succeeded) + of(PointState::Reused);
  }
  [[nodiscard]] int64_t total() const;

 private:
  std::map<PointState, int64_t> counts_;
};

}  // namespace sweepd
