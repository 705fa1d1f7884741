#include "recipes/changelog/labels.hpp"

#include <algorithm>
#include "recipes/base/format.hpp"
#include "recipes/base/problems.hpp"

namespace sweepd {

namespace {

const std::vector<LabelScope> kPrimaries{
    {.primary = "sweep-enabled", .trim = true},
    {.primary = "full-sweep-enabled", .canary = true},
    {.primary = "full-sweep-fail-fast", .canary = true, .failFast = true},
    {.primary = "non-canary-full-sweep-enabled"},
    {.primary = "full-sweep-fail-fast-no-canary", .failFast = true}};

}  // namespace

std::optional<std::string> describeMisspeltLabel(const std::string& label) {
  Strings known{"all-evals", "evals-only", "agentx-fast"};
  for (const auto& scope : kPrimaries) known.push_back(scope.primary.value_or(""));
  const std::string guess = contains(known, label) ? "" : suggestion(label, known);
  return guess.empty() ? std::nullopt
                       : std::optional("the label `" + label + "` changes nothing" + guess);
}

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
  LabelScope scope;
  for (const auto& candidate : kPrimaries) {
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
