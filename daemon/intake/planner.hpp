#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "daemon/git/repository.hpp"
#include "daemon/intake/admission.hpp"

namespace sweepd {

/// Without sweepd's own state and secrets, which may lie inside a plain folder.
Repository repositoryOf(const Config& config);

/// Since the head left the base.
bool changesChangelog(const Repository& repository, const std::string& base,
                      const std::string& head);

struct ParsedRevision {
  std::shared_ptr<const Revision> revision;
  std::shared_ptr<const Catalog> catalog;
  Problems problems;

  /// Throws InputError for a problem that is not one entry's own.
  void requireReadable() const;
};

struct PlannedSweep {
  Draft draft;
  std::shared_ptr<const Revision> revision;
};

/// Plans requests against the repository. Each revision is parsed once, and the last few are
/// remembered.
class SweepPlanner {
 public:
  explicit SweepPlanner(Logger& logger) : logger_(logger) {}

  /// A plain folder has no commit.
  ParsedRevision parse(const Config& config, const std::optional<std::string>& commit);
  /// Throws InputError.
  PlannedSweep plan(const Config& config, const SweepRequest& request,
                    const Overflow& overflow = {});

 private:
  struct Remembered {
    std::string key;
    ParsedRevision parsed;
  };

  PlannedSweep planAt(const Config& config, const std::optional<std::string>& commit,
                      SweepRequest request, const Overflow& overflow);
  /// With a `baseCommit` from the changelog, else from the request's keys.
  Draft planFromMasters(const Config& config, const ParsedRevision& head,
                        const std::optional<std::string>& baseCommit, const SweepRequest& request,
                        const Overflow& overflow);

  Logger& logger_;
  std::mutex mutex_;
  std::list<Remembered> recent_;
};

}  // namespace sweepd
