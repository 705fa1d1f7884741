#pragma once

#include "store/model/event.hpp"
#include "store/model/sweep.hpp"
#include "store/sqlite/database.hpp"

/// Queries on sweeps and their points.
namespace sweepd::store {

struct Page {
  std::optional<int64_t> after;  ///< the last id of the page before
  std::optional<int64_t> limit;
};

struct PointTraits {
  std::optional<std::string> keyGlob;
  std::optional<std::string> sku;
  std::optional<std::string> causeName;
  std::optional<PointKind> kind;
};

struct SweepFilter {
  std::optional<PullNumber> pr;
  std::optional<SweepState> state;
  PointTraits anyPoint;
  Page page;
};

struct PointFilter {
  std::optional<SweepId> sweep;
  std::optional<PullNumber> pr;
  std::optional<PointState> state;
  PointTraits traits;
  Page page;
};

/// Newest first.
std::vector<Sweep> listSweeps(Database& db, const SweepFilter& filter);
/// Of the whole fleet, without a `pr`.
std::optional<Sweep> newestSweep(Database& db, std::optional<PullNumber> pr);
std::vector<Sweep> activeSweepsOf(Database& db, PullNumber pr);
std::optional<Sweep> sweepByRequestKey(Database& db, const std::string& key);
/// The sweep whose results for a recipe were published last.
std::optional<Sweep> lastPublished(Database& db, const std::string& recipe, SweepId except);
int64_t countSweeps(Database& db, SweepState state);
TeamName teamOf(Database& db, SweepId sweep);

PointCounts countPoints(Database& db, SweepId sweep);
std::vector<Point> listPoints(Database& db, const PointFilter& filter);
/// In ascending concurrency.
std::vector<Point> pointsOfArm(Database& db, SweepId sweep, const Arm& arm);
/// One of its points has succeeded, or has had a ready server.
bool hasArmComeUp(Database& db, SweepId sweep, const Arm& arm);
/// In the order of their ids.
std::vector<PointId> pointsIn(Database& db, SweepId sweep, PointState state);
std::vector<PointId> pointsWithResults(Database& db, SweepId sweep, std::optional<PointKind> kind);
std::vector<PointId> pointsWithDoubts(Database& db, SweepId sweep);
Strings recipesOf(Database& db, SweepId sweep);
/// The ids under which points are staged.
std::vector<SweepId> stagedSweeps(Database& db);
std::vector<Arm> armsOf(Database& db, SweepId sweep);
/// By rank; stops short of a long sweep's tail.
std::vector<Point> canaryCandidates(Database& db, SweepId sweep);
/// Those that no canary holds come first.
std::vector<PointId> pointsAwaiting(Database& db, const Prerequisite& prerequisite);
/// The last point of this identity that ran and failed, unless one has succeeded since.
std::optional<Point> lastFailed(Database& db, const std::string& digest);
bool passedBefore(Database& db, const std::string& digest);
/// The points of this identity that were measured since then, the latest first.
std::vector<Point> measuredSince(Database& db, const std::string& digest, Time since);
Strings digestsMeasuredSince(Database& db, Time since);
Strings failedDigests(Database& db);

/// Null when there is none, or it is damaged.
Json blob(Database& db, const std::string& digest);

std::vector<Event> eventsAfter(Database& db, EventId id, int64_t limit);
EventId lastEventId(Database& db);

}  // namespace sweepd::store
