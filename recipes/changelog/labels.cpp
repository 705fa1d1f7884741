#include "recipes/changelog/labels.hpp"

#include "recipes/row/row.hpp"

namespace sweepd {
namespace {

double weight(const Json& value, double fallback = 0) {
  return value.is_number() ? value.get<double>() : fallback;
}

bool carries(const Strings& labels, const Json& names) {
  return std::any_of(names.begin(), names.end(),
                     [&](const Json& name) { return contains(labels, textOf(name)); });
}

void checkWeights(Fields weights) {
  for (const auto& member : weights.node()->members) {
    if (member.value->kind == yaml::Kind::Map) {
      checkWeights(weights.child(member.key->text));
    } else {
      weights.number(member.key->text, 0);
    }
  }
}

}  // namespace

bool isSweepLabel(const std::string& label) {
  const LabelScope scope = labelScope({label});
  return !scope.primary.empty() || scope.allEvals || scope.evalsOnly || scope.fast;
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
    if (!contains(labels, candidate.primary)) continue;
    if (!scope.primary.empty()) {
      throw InputError("the labels `" + scope.primary + "` and `" + candidate.primary +
                       "` conflict; keep one");
    }
    scope = candidate;
  }
  scope.allEvals = contains(labels, "all-evals");
  scope.evalsOnly = contains(labels, "evals-only");
  scope.fast = contains(labels, "agentx-fast");
  return scope;
}

PriorityPolicy::PriorityPolicy(const Catalog& catalog, Problems& problems) {
  const std::string path = "configs/ci-priority.yaml";
  const auto text = catalog.read(path);
  const auto root = text ? yaml::parse(*text, catalog.root() + path, problems) : nullptr;
  if (!root) return;
  Fields top(root, "", problems);
  top.integer("version", 1, 1, 1);
  top.number("base-score", 1);
  top.number("patchwork-score", 0);
  top.members("labels");
  checkWeights(top.child("adjustments"));
  top.rejectUnknown();
  policy_ = yaml::toJson(*root);
}

double PriorityPolicy::score(const Json& row, const Strings& labels) const {
  const Json& patchwork = dig(policy_, {"labels", "patchwork"});
  if (carries(labels, field(patchwork, "names")) &&
      !carries(labels, field(patchwork, "waived-by"))) {
    return weight(field(patchwork, "score"));
  }
  const Json& adjustments = field(policy_, "adjustments");
  double total = weight(field(policy_, "base-score"), 1);
  if (isMultinode(row)) total += weight(field(adjustments, "multi-node"));
  if (isAgentic(row)) total += weight(field(adjustments, "agentic"));
  if (isEval(row)) total += weight(field(adjustments, "eval-only"));
  total += weight(field(adjustments, "additional-node")) *
           static_cast<double>(integerOf(row, "node-count", 1) - 1);
  for (const auto* trait : {"precision", "spec-decoding", "model-prefix"}) {
    total += weight(dig(adjustments, {trait, textOf(row, trait)}));
  }
  for (const auto& [prefix, adjustment] : field(adjustments, "framework-prefix").items()) {
    if (!(textOf(row, "framework") + "-").starts_with(prefix + "-")) continue;
    total += weight(adjustment);
    break;
  }
  const Json& checklist = dig(policy_, {"labels", "checklist-complete"});
  if (carries(labels, field(checklist, "names"))) total += weight(field(checklist, "adjustment"));
  // The nudge makes a decimal half round up although its binary form may lie just below.
  return std::round(total * 1000 + std::copysign(1e-7, total)) / 1000;
}

}  // namespace sweepd
