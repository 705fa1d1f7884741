#pragma once

#include "daemon/intake/admission.hpp"
#include "daemon/loop/ledger.hpp"

/// Stores new sweeps, and reopens old ones.
namespace sweepd {

struct Succession {
  /// Whether identical results and running jobs of the pull request's earlier sweeps are taken
  /// over.
  bool carries = true;
  /// Running sweeps of the pull request at a later commit, which a late request must leave alone.
  std::set<int64_t> newer;
};

/// Stores the draft, and supersedes its pull request's running sweep. Points marked by
/// `reuseResult` get their result.
Sweep enrol(Ledger& ledger, Draft& draft, const Succession& succession);

/// Marks a planned point as served by the result that `source`, a point of the sweep `from`, has.
void reuseResult(Point& planned, const Point& source, const Sweep& from, const std::string& actor,
                 const Strings& changedInputs);

/// The identity and digest of the point that measured this one's result, which differ from its own
/// after reuse.
std::string measuredIdentity(const Point& point);
std::string measuredDigest(const Point& point);
/// The ways in which the attempt's hardware differs from that of the nearest pool which could run
/// the point.
Strings hardwareDifferences(const Config& config, const Point& planned, const Attempt& attempt);
/// An eval's stored scores reach the thresholds of the planned point's revision.
bool meetsThresholds(Database& db, const Point& planned, const Point& source);

/// Gives queued points whose pools are all gone to those that serve them now.
void relane(Ledger& ledger);

/// Queues again what has no valid result: one point, or with a `pointId` of 0 all of the sweep's.
/// Gives how many.
int64_t reopen(Ledger& ledger, Sweep sweep, int64_t pointId);

}  // namespace sweepd
