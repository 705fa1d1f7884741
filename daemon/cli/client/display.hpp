#pragma once

#include "daemon/cli/client/client.hpp"
#include "recipes/row/row.hpp"
#include "store/model/states.hpp"

/// How sweeps and results look on a terminal. Each `Json` is a reply of the API.
namespace sweepd::cli {

inline std::string sweepPath(int64_t sweep) { return "/v1/sweeps/" + std::to_string(sweep); }
inline std::string pointPath(int64_t point) { return "/v1/points/" + std::to_string(point); }

int64_t pointsIn(const Json& sweep, PointState state);
bool hasSucceeded(const Json& sweep);

/// Shows a progress line until the sweep ends, and gives it. It waits out an absence of the daemon
/// of up to `patience`.
Json awaitSweep(const Client& client, int64_t sweep, Duration patience = 5min);

enum class ShownPoints { Failed, All };

void printSweep(const Client& client, const Json& sweep, ShownPoints shown);
/// For a sweep that has failed: the command to type next.
void printNextStep(const Client& client, const Json& sweep);
/// `repeats` is `median` or `all`.
void printResults(const Client& client, int64_t sweep, PointKind kind,
                  const std::string& repeats = "median");
void printPlanned(const Json& points);
void printEstimate(const Json& estimate);
std::string describeHold(const Json& point, const Json& attempt);

/// With the variant, where the item has one.
std::string topologyCell(const Json& item);
/// `+3.1%` for 0.031.
std::string signedPercent(double share);
/// `-1.2% to +0.8%`.
std::string intervalCell(const Json& interval);

}  // namespace sweepd::cli
