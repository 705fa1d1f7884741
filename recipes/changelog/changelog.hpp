#pragma once

#include "recipes/yaml/fields.hpp"

namespace sweepd {

struct ChangelogEntry {
  Where where;
  Strings keys;
  Strings description;
  std::string prLink;
  bool evalsOnly = false;
  bool allEvals = false;
  bool noEvals = false;
  bool appendOnly = false;
  bool retired = false;
  int64_t evalMinPrefillEp = 0;
  Strings scenarios;  ///< empty means all
};

/// The entries that `head` appends to `base`, after the gate: history kept byte for byte, clean
/// additions and a valid `pr-link` (for `pullRequest`, when it is above 0). Throws InputError with
/// every problem.
std::vector<ChangelogEntry> appendedEntries(const std::string& base, const std::string& head,
                                            const std::string& file, int64_t pullRequest);

}  // namespace sweepd
