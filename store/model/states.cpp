#include "store/model/states.hpp"

namespace sweepd {

bool mayBecome(SweepState from, SweepState to) {
  using enum SweepState;
  switch (from) {
    case Queued:
      return true;
    case Running:
      return to != Queued;
    case Failed:
    case Cancelled:
      return to == Queued;  // by a retry
    case Succeeded:
      return false;
  }
  return false;
}

bool mayBecome(PointState from, PointState to) {
  using enum PointState;
  switch (from) {
    case Queued:
      return to != Starting && to != Running;
    case Submitted:
      return to != Submitted && to != Reused;
    case Starting:
    case Running:
      // A job that has started is never given up to save its GPU time.
      return to != Submitted && to != Reused && to != Skipped;
    case Failed:
    case Skipped:
    case Cancelled:
      return to == Queued || to == Succeeded;  // by a retry, which may find that a result came late
    case Succeeded:
    case Reused:
      return false;
  }
  return false;
}

bool mayBecome(AttemptState from, AttemptState to) {
  using enum AttemptState;
  switch (from) {
    case Submitting:
      return true;
    case Submitted:
      return to != Submitting;
    case Running:
      return to != Submitting && to != Submitted;
    case Succeeded:
    case Failed:
    case Cancelled:
      return false;
  }
  return false;
}

int64_t PointCounts::total() const {
  int64_t sum = 0;
  for (const auto& [state, count] : counts_) sum += count;
  return sum;
}

}  // namespace sweepd
