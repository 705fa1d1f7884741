#pragma once

#include "daemon/intake/admission.hpp"
#include "daemon/intake/provenance.hpp"
#include "daemon/policy/coverage.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd {

/// Whether what the source sweep was allowed to reuse is allowed again.
enum class EarlierAcceptance { Lapses, Stands };

/// Names what differs between a planned point and the measured one of the same row.
class InputComparison {
 public:
  InputComparison(Database& db, const Config& config, const Draft& draft, const Sweep& source,
                  Provenance& provenance, EarlierAcceptance acceptance)
      : db_(db),
        config_(config),
        draft_(draft),
        source_(source),
        provenance_(provenance),
        acceptance_(acceptance) {}

  InputDifferences compare(const Point& planned, const Point& measured);

 private:
  struct Changes {
    Strings files;
    Strings settings;
    bool allCameFromBase = true;
  };

  InputDifferences compareWith(const Point& planned, const std::string& identity,
                               const Provenance::Commit& commit);
  Changes findChanges(const std::string& planned, const std::string& earlier,
                      const Provenance::Commit& commit);
  bool changesDefinition(const Point& planned, const Strings& files);

  Database& db_;
  const Config& config_;
  const Draft& draft_;
  const Sweep& source_;
  Provenance& provenance_;
  EarlierAcceptance acceptance_;
  /// Many points share their two identities, and their launch.
  std::map<std::string, Changes> known_;
  std::map<std::string, Launch> launches_;
};

}  // namespace sweepd
