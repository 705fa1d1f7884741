#include "recipes/changelog/priority.hpp"

#include <cmath>

#include "recipes/yaml/fields.hpp"

namespace sweepd {
namespace {

double weightOf(const Json& weights, std::string_view key) {
  return numberOf(weights, key).value_or(0);
}

bool hasAnyLabel(const Strings& labels, const Json& names) {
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

/// That of the first prefix which ends at a hyphen of the name, or at its end.
double frameworkWeight(const Json& byPrefix, const std::string& framework) {
  for (const auto& [prefix, weight] : byPrefix.items()) {
    if (framework == prefix || framework.starts_with(prefix + "-")) {
      return weightOf(byPrefix, prefix);
    }
  }
  return 0;
}

double roundToThousandths(double score) {
  // This makes a decimal half round up although its binary form may lie just below.
  const double nudge = std::copysign(1e-7, score);
  return std::round(score * 1000 + nudge) / 1000;
}

}  // namespace

PriorityPolicy::PriorityPolicy(const Catalog& catalog, Problems& problems) {
  const std::string path = "configs/ci-priority.yaml";
  const auto text = catalog.read(path);
  if (!text) return;
  const auto root = yaml::parse(*text, catalog.root() + path, problems);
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

double PriorityPolicy::score(const Row& row, const Strings& labels) const {
  const Json& patchwork = dig(policy_, {"labels", "patchwork"});
  const bool isWaived = hasAnyLabel(labels, field(patchwork, "waived-by"));
  if (hasAnyLabel(labels, field(patchwork, "names")) && !isWaived) {
    return weightOf(patchwork, "score");
  }

  const Json& adjustments = field(policy_, "adjustments");
  double total = numberOf(policy_, "base-score").value_or(1);
  if (row.isMultinode()) total += weightOf(adjustments, "multi-node");
  if (row.isAgentic()) total += weightOf(adjustments, "agentic");
  if (row.isEval()) total += weightOf(adjustments, "eval-only");
  total += weightOf(adjustments, "additional-node") *
           static_cast<double>(row.nodeCount().value_or(1) - 1);
  for (const auto* trait : {"precision", "spec-decoding", "model-prefix"}) {
    total += weightOf(field(adjustments, trait), row.text(trait));
  }
  total += frameworkWeight(field(adjustments, "framework-prefix"), row.framework());

  const Json& checklist = dig(policy_, {"labels", "checklist-complete"});
  if (hasAnyLabel(labels, field(checklist, "names"))) total += weightOf(checklist, "adjustment");
  return roundToThousandths(total);
}

}  // namespace sweepd
