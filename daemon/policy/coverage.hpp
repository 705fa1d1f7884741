#pragma once

#include <functional>

#include "store/records.hpp"

namespace sweepd {

/// How one planned point stands to the sweep that is to be reused.
struct Match {
  std::string kind;  ///< identical, inputs_changed, changed, missing, failed or removed
  const Point* planned = nullptr;  ///< null for `removed`
  const Point* source = nullptr;   ///< null for `missing`
  Strings differences;
  bool fromBase = false;  ///< every difference came from merging the base branch
};

struct InputDifferences {
  Strings names;
  bool fromBase = false;
};
/// Compares a planned point with the attempt that measured a source point of the same row.
using CompareInputs = std::function<InputDifferences(const Point& planned, const Point& source)>;

/// One match for each planned point, in order, then one for each source point that is planned no
/// more.
std::vector<Match> sortPoints(const std::vector<Point>& planned, const std::vector<Point>& source,
                              const CompareInputs& compare);

/// Whether the source's result may stand for the planned point.
bool isCovered(const Match& match, bool acceptChanged, bool strict);

}  // namespace sweepd
