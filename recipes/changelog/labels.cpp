#include "recipes/changelog/labels.hpp"

#include <algorithm>
#include "recipes/base/format.hpp"
#include "recipes/base/problems.hpp"

namespace sweepd {

bool isSweepLabel(const std::string& label) {
  const LabelScope scope = labelScope({label});
  return scope.primary || scope.allEvals || scope.evalsOnly || scope.fast;
}

Strings sweepLabelsAmong(Strings labels) {
  std::erase_if(labels, [](const auto& label) { return !isSweepLabel(label); });
  std::ranges::sort(labels);
  return labels;
}

LabelScope labelScope(const Strings& labels) {
  static const std::vector<LabelScope> primaries{
      {.primary = "sweep-enabled", .trim = true},
      {.primary = "full-sweep-enabled", .canary = true},
      {.primary = "full-sweep-fail-fast", .canary = true, .failFast = true},
      {.primary = "non-canary-full-sweep-enabled"},
      {.primary = "full-sweep-fail-fast-no-canary", .failFast = true}};

  LabelScope scope;
  for (const auto& candidate : primaries) {
    if (!contains(labels, *candidate.primary)) continue;
    if (scope.primary) {
      throw InputError(fmt::format("the labels `{}` and `{}` conflict; keep one", *scope.primary,
                                   *candidate.primary));
    }
    scope = candidate;
  }
  scope.allEvals = contains(labels, "all-evals");
  scope.evalsOnly = contains(labels, "evals-only");
  scope.fast = contains(labels, "agentx-fast");
  return scope;
}

}  // namespace sweepd
