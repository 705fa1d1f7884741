#pragma once

#include <functional>
#include <vector>

#include "daemon/config/config.hpp"
#include "store/model/point.hpp"

namespace sweepd {

/// How one planned point stands to the sweep that is to be reused.
struct Match {
  MatchKind kind = MatchKind::Missing;
  const Point* planned = nullptr;  ///< null for `Removed`
  const Point* source = nullptr;   ///< null for `Missing`
  Strings differences;
  /// Every difference came from merging the base branch, and none is to the point's definition.
  bool fromBase = false;
  bool isAccepted = false;  ///< by someone, before the merge
};

struct InputDifferences {
  Strings names;
  bool fromBase = false;
  bool isAccepted = false;
};

/// Compares a planned point with the attempt that measured a source point of the same row.
using CompareInputs = std::function<InputDifferences(const Point& planned, const Point& source)>;

/// One match for each planned point, in order, then one for each source point that is planned no
/// more.
std::vector<Match> matchPoints(const std::vector<Point>& planned, const std::vector<Point>& source,
                               const CompareInputs& compare);

/// Whether the source's result may stand for the planned point.
bool isCovered(const Match& match, const ReuseRequest& request, ReuseRule rule);

/// The ways in which an attempt's hardware differs from that of the nearest pool which could run
/// the point.
Strings hardwareDifferences(const Config& config, const Point& planned, const Attempt& attempt);

}  // namespace sweepd
