#pragma once

#include <map>

#include "daemon/intake/admission.hpp"
#include "daemon/intake/provenance.hpp"
#include "daemon/policy/coverage.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd {

/// Names what differs between a planned point and the measured one of the same row.
class InputComparison {
 public:
  InputComparison(Database& db, const Config& config, const Draft& draft, const Sweep& source,
                  Provenance& provenance)
      : db_(db), config_(config), draft_(draft), source_(source), provenance_(provenance) {}

  InputDifferences compare(const Point& planned, const Point& measured);

 private:
  InputDifferences compareIdentities(const Point& planned, const Point& measured,
                                     const Provenance::Commit& measuredAt);
  bool settingCameFromBase(const std::string& setting, const Point& planned,
                           const Provenance::Commit& measuredAt);

  Database& db_;
  const Config& config_;
  const Draft& draft_;
  const Sweep& source_;
  Provenance& provenance_;
  /// Many points share their two identities.
  std::map<std::string, InputDifferences> known_;
};

}  // namespace sweepd
