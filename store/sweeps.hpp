#pragma once

#include "store/database.hpp"
#include "store/records.hpp"

/// Queries on sweeps, points, attempts and results.
namespace sweepd::store {

/// An empty or zero member does not filter. `cursor` is the last id of the page before.
struct Filter {
  int64_t sweepId = 0;
  int64_t pr = 0;
  std::string state;
  std::string key;  ///< a glob
  std::string sku;
  std::string cause;
  std::string kind;
  int64_t cursor = 0;
  int64_t limit = -1;
};

/// Newest first.
std::vector<Sweep> listSweeps(Database& db, const Filter& filter);
/// The unfinished sweeps of a pull request; none for 0.
std::vector<Sweep> activeSweeps(Database& db, int64_t pr);
std::optional<Sweep> sweepByRequestKey(Database& db, const std::string& key);
/// The sweep whose results for a recipe were published last, other than `except`.
std::optional<Sweep> lastPublished(Database& db, const std::string& key, int64_t except);
std::map<std::string, int64_t> countPoints(Database& db, int64_t sweepId);

std::vector<Point> listPoints(Database& db, const Filter& filter);
std::vector<Point> pointsOfArm(Database& db, int64_t sweepId, const std::string& arm);
Strings armsOf(Database& db, int64_t sweepId);
/// By rank; stops short of a long sweep's tail.
std::vector<Point> canaryCandidates(Database& db, int64_t sweepId);
std::vector<Point> pointsAwaiting(Database& db, const std::string& chore);
bool passedBefore(Database& db, const std::string& digest);
void setPriority(Database& db, int64_t sweepId, double priority);

/// Oldest first, for the whole fleet when `cluster` is empty.
std::vector<Attempt> liveAttempts(Database& db, const std::string& cluster = "");
std::vector<int64_t> unsubmittedAttempts(Database& db, const std::string& cluster);
std::optional<Attempt> attemptByToken(Database& db, const std::string& token);
std::optional<Attempt> latestChore(Database& db, const std::string& chore);
std::vector<Attempt> attemptsOf(Database& db, int64_t pointId);
void linkAttempt(Database& db, int64_t attemptId, int64_t pointId, int64_t slot);
/// Every point that the attempt was ever meant to serve, with its slot.
std::vector<std::pair<int64_t, Point>> pointsOf(Database& db, int64_t attemptId);
bool isWanted(Database& db, int64_t attemptId);
void saveSubmission(Database& db, int64_t attemptId, const Json& submission);
Json submissionOf(Database& db, int64_t attemptId);

void saveResult(Database& db, int64_t attemptId, int64_t slot, const Json& rows);
/// Null when there is none.
Json resultOf(Database& db, int64_t attemptId, int64_t slot);
/// The attempt and slot of a valid result that came for this point; zeros for none.
std::pair<int64_t, int64_t> findResult(Database& db, int64_t pointId);

/// A blob lives as long as a sweep that saved it.
void saveBlob(Database& db, int64_t sweepId, const std::string& digest, const Json& value);
Json blob(Database& db, const std::string& digest);

std::vector<Event> eventsAfter(Database& db, int64_t id, int64_t limit);
int64_t lastEventId(Database& db);

/// A pull request's sweeps that speak for it: those of its changelog, or all where it has none.
inline std::vector<Sweep> withoutSideSweeps(std::vector<Sweep> sweeps) {
  if (std::ranges::any_of(sweeps, &Sweep::ofChangelog)) {
    std::erase_if(sweeps, std::not_fn(&Sweep::ofChangelog));
  }
  return sweeps;
}

}  // namespace sweepd::store
