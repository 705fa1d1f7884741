#pragma once

#include "recipes/base/problems.hpp"
#include "recipes/base/text.hpp"
#include "recipes/row/scenario.hpp"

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
  std::optional<int64_t> evalMinPrefillEp;
  std::vector<Scenario> scenarios;  ///< empty means all
};

/// The entries that `head` appends to `base`, after the gate: history kept byte for byte, clean
/// additions, and a `pr-link` that fits `pullRequest`. Throws InputError with every problem.
std::vector<ChangelogEntry> appendedEntries(const std::string& base, const std::string& head,
                                            const std::string& file,
                                            std::optional<int64_t> pullRequest);

}  // namespace sweepd
