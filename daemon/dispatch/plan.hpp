#pragma once

#include <map>
#include <variant>
#include <vector>

#include "daemon/config/config.hpp"
#include "daemon/dispatch/fleet_snapshot.hpp"
#include "daemon/policy/order.hpp"
#include "daemon/policy/placement.hpp"
#include "daemon/state/stored_launches.hpp"
#include "store/model/queue_head.hpp"
#include "store/model/wait.hpp"

/// Decides what starts where, and why the rest waits. It changes nothing.
namespace sweepd {

/// The queue is too long to copy for each pass, so the plan asks for the parts that it needs.
class QueueView {
 public:
  QueueView() = default;
  QueueView(const QueueView&) = delete;
  QueueView& operator=(const QueueView&) = delete;
  virtual ~QueueView() = default;

  virtual std::vector<QueueLine> lines() = 0;
  /// The line's first point behind `after` that waits for nothing but a pool of `maxNodes`.
  virtual std::optional<QueueHead> next(const QueueLine& line, std::optional<QueuePosition> after,
                                        int64_t maxNodes) = 0;
  virtual Point pointAt(const QueueHead& head) = 0;
  virtual TeamName teamOf(SweepId sweep) = 0;
  virtual std::optional<Time> lastTurn(SweepId sweep, const std::string& pool) = 0;
  /// In ascending concurrency.
  virtual std::vector<Point> armOf(const Point& point) = 0;
  virtual std::optional<Attempt> latestAttemptAt(const Prerequisite& prerequisite) = 0;
  /// What must pass before any point loads the model on that cluster again.
  virtual std::optional<Prerequisite> storageCheckFor(const std::string& cluster,
                                                      const std::string& model) = 0;
  virtual const StoredLaunch& launchOf(const Point& point) = 0;
};

/// One job, for points that share a server.
struct StartJob {
  const Pool* pool = nullptr;
  PointId head;                 ///< the one whose turn it is
  std::vector<PointId> points;  ///< by slot
  int64_t nodeCount = 1;
  int64_t gpus = 0;
  std::optional<std::string> runnerName;
  Strings excludedNodes;
};

/// The queued points of the head's arm are to wait for a prerequisite.
struct AwaitPrerequisite {
  const Pool* pool = nullptr;
  PointId head;
  Prerequisite prerequisite;
  bool startsIt = false;  ///< no attempt works on it yet
};

/// The point can never run.
struct RejectPoint {
  PointId head;
  std::string reason;
  /// Otherwise one of its stored records is unusable, which says nothing of its siblings.
  bool isMisfit = false;
};

using Decision = std::variant<StartJob, AwaitPrerequisite, RejectPoint>;

/// Why a pool takes no more points in this pass.
struct PoolWaits {
  /// It is held, or its cluster does not answer.
  std::optional<WaitReason> closed;
  int64_t usableNodes = 0;
  PoolLoad load;
  Strings obstacles;  ///< that its scheduler knows of
  /// Lines whose first point waits for something other than GPUs, and which let others pass.
  std::map<QueueLine, WaitReason> passed;
  /// What holds up all other lines.
  std::optional<WaitReason> stopped;
  /// The point whose turn it is, where only its size stopped the pool. Smaller ones wait behind it,
  /// or they would starve it.
  std::optional<PointId> tooLarge;
};

WaitReason tooFewNodesIn(const Pool& pool);

struct DispatchPlan {
  std::vector<Decision> decisions;         ///< in order
  std::map<std::string, PoolWaits> waits;  ///< by pool
  /// Both are empty where no teams are configured. The ledger holds what the decisions start, too.
  std::map<SweepId, TeamName> teams;
  std::optional<TeamLedger> ledger;
};

DispatchPlan planDispatch(const FleetSnapshot& fleet, QueueView& queue, const Config& config,
                          Time now);

}  // namespace sweepd
