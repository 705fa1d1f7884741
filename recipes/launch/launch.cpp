#include "recipes/launch/launch.hpp"

namespace sweepd {
namespace {

/// What a key of `match` is compared with. A row leaves some out where they have their usual value.
std::string matchedValue(const std::string& name, const std::string& key, const Row& row) {
  const Json& fields = row.json();
  if (name == "key") return key;
  if (name == "multinode") return textOf(row.isMultinode());
  if (name == "scenario-type" && !fields.contains(name)) return "fixed-seq-len";
  if (name == "disagg" || name == "eval-only") return textOf(isTrue(fields, name));
  const size_t dot = name.find('.');
  if (dot == std::string::npos) return row.text(name);
  return textOf(dig(fields, {name.substr(0, dot), name.substr(dot + 1)}));
}

}  // namespace

bool Launch::matches(const std::string& key, const Row& row) const {
  return std::ranges::all_of(match, [&](const auto& rule) {
    const std::string value = matchedValue(rule.first, key, row);
    return std::ranges::any_of(rule.second,
                               [&](const auto& pattern) { return globMatch(pattern, value); });
  });
}

bool Launch::hasRoles() const {
  return std::ranges::any_of(services, [](const Service& each) { return each.role.has_value(); });
}

const Service& Launch::service(const std::string& serviceName) const {
  const auto found = std::ranges::find(services, serviceName, &Service::name);
  SWEEPD_CHECK(found != services.end());
  return *found;
}

const std::string& Launch::commandFor(PointKind kind) const {
  return kind == PointKind::Eval && !eval.empty() ? eval : run;
}

}  // namespace sweepd
