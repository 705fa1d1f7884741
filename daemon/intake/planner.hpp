#pragma once

#include <list>
#include <mutex>

#include "cluster/repository.hpp"
#include "daemon/intake/admission.hpp"

namespace sweepd {

struct Planned {
  Draft draft;
  std::shared_ptr<const Revision> revision;
};

/// Plans requests against the repository. Each revision is parsed once, and the last few are
/// remembered.
class Planner {
 public:
  struct Parsed {
    std::shared_ptr<const Revision> revision;
    std::shared_ptr<const Catalog> catalog;
    Problems problems;
  };

  /// `commit` is empty for a plain folder.
  Parsed parse(const Config& config, const std::string& commit);
  /// Throws InputError, or a Refusal for a malformed body.
  Planned plan(const Config& config, const Json& body);

 private:
  std::mutex mutex_;
  std::list<std::pair<std::string, Parsed>> recent_;
};

Repository repositoryOf(const Config& config);

/// Copies the revision to state-dir, unless it is there.
void freeze(const Config& config, const Revision& revision);

}  // namespace sweepd
