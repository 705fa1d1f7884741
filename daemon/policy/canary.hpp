#pragma once

#include "store/records.hpp"

namespace sweepd {

/// What one unfinished point of an arm should do, given its siblings.
struct Gate {
  enum class Action { Go, Hold, Skip };
  Action action = Action::Go;
  std::string reason;
};

/// A gate for each of `arm`, which is in ascending concurrency. It is derived from the points'
/// states alone, so a canary that is cancelled, reused or out of retries passes its role on without
/// further ado.
std::vector<Gate> gateArm(const std::vector<Point>& arm, bool withCanary);

/// `canary: passed`: the one point that the whole sweep waits for.
struct SweepCanary {
  enum class Verdict { Waiting, Open, Doomed };
  Verdict verdict = Verdict::Open;
  int64_t pointId = 0;
};
SweepCanary judgeSweepCanary(const std::vector<Point>& candidatesByRank);

bool failedByRecipe(const Point& point);
/// Its job has not started, so nothing is lost by giving it up.
bool isSkippable(const Point& point);

}  // namespace sweepd
