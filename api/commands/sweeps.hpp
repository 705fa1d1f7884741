#pragma once

#include <vector>

#include <set>
#include "api/commands/caller.hpp"
#include "api/commands/interface.hpp"
#include "store/model/point.hpp"

namespace sweepd {

struct Submitted {
  Sweep sweep;
  /// Only for a dry run, whose sweep is not stored.
  std::optional<std::vector<Point>> plannedPoints;
  Strings warnings;
};

struct RecipeSummary {
  std::string key;
  std::string model;
  std::string framework;
  std::string precision;
  std::string runner;
  bool isMultinode = false;
  bool isServed = false;  ///< by some pool
};

/// How to open a shell in a held allocation.
struct HeldAllocation {
  AttemptId attempt;
  std::optional<Time> heldUntil;
  std::optional<std::string> ssh;  ///< absent for the daemon's own host
  Strings sshOptions;
  std::string script;  ///< its path on the login node
};

/// How many more runs each point is to get.
using ExtraRuns = std::map<PointId, int64_t>;

class SweepCommands : public CommandInterface {
 public:
  /// The sweep keeps `body` as it was sent.
  virtual Submitted submit(const Json& body, const Caller& caller) = 0;
  /// A request that is refused here is counted as one.
  virtual ReuseRequest readReuse(const Json& body) = 0;
  /// Gives the sweep that holds the reused results.
  virtual Sweep reuse(const Json& body, const Caller& caller) = 0;

  /// Gives the sweeps that make those runs.
  virtual std::set<SweepId> confirm(const ExtraRuns& wanted, const Caller& caller) = 0;
  virtual void cancel(SweepId sweep, const Caller& caller) = 0;
  virtual void cancel(PointId point, const Caller& caller) = 0;
  virtual void retry(SweepId sweep, const Caller& caller) = 0;
  virtual void retry(PointId point, const Caller& caller) = 0;
  virtual void publish(SweepId sweep, const Caller& caller) = 0;
  virtual void setPriority(SweepId sweep, double priority, const Caller& caller) = 0;
  virtual HeldAllocation heldAllocationOf(PointId point, const Caller& caller) = 0;
  virtual void endHold(PointId point, const Caller& caller) = 0;

  /// InferenceX's `changelog_metadata` of the sweep.
  virtual Json changelogOf(const Sweep& sweep) = 0;
  virtual std::vector<RecipeSummary> recipes(const std::optional<std::string>& ref) = 0;
};

}  // namespace sweepd
