#include "daemon/policy/coverage.hpp"

#include <set>

#include "recipes/identity/identity.hpp"

namespace sweepd {
namespace {

std::string measuredRow(const Point& point) {
  return canonical(point.row, {"run-eval", "recipe-fingerprint"});
}
std::string placeOf(const Point& point) {
  return point.key + " " + point.kind + " " + textOf(point.row, "isl") + " " +
         textOf(point.row, "osl");
}

Strings rowDifferences(const Point& a, const Point& b) {
  Strings fields = differingPaths(a.row, b.row);
  std::erase_if(fields, [](const auto& name) {
    return name == "run-eval" || name == "recipe-fingerprint" || name == "exp-name";
  });
  return fields;
}

}  // namespace

std::vector<Match> sortPoints(const std::vector<Point>& planned, const std::vector<Point>& source,
                              const CompareInputs& compare) {
  std::map<std::string, const Point*> unmatched;
  for (const auto& point : source) unmatched.emplace(measuredRow(point), &point);
  std::vector<Match> matches;
  std::set<const Point*> used;
  for (const auto& point : planned) {
    Match& match = matches.emplace_back(Match{"missing", &point});
    const auto same = unmatched.find(measuredRow(point));
    if (same == unmatched.end()) continue;
    match.source = *used.insert(same->second).first;
    match.kind = "failed";
    if (!match.source->hasResult()) continue;
    auto [names, fromBase] = compare(point, *match.source);
    match = {names.empty() ? "identical" : "inputs_changed", &point, match.source, std::move(names),
             fromBase};
  }
  std::multimap<std::string, const Point*> leftOver;
  for (const auto& point : source) {
    if (!used.contains(&point)) leftOver.emplace(placeOf(point), &point);
  }
  // A row that differs is the nearest left-over one of the same recipe and workload, at the same
  // concurrency.
  for (auto& match : matches) {
    if (match.source != nullptr) continue;
    auto nearest = leftOver.end();
    for (auto [other, end] = leftOver.equal_range(placeOf(*match.planned)); other != end; ++other) {
      Strings fields = rowDifferences(*match.planned, *other->second);
      const bool sameLoad =
          other->second->conc == match.planned->conc ||
          (fields == Strings{"conc"} &&
           match.planned->row["conc"].size() + other->second->row["conc"].size() > 2);
      if (!sameLoad || (nearest != leftOver.end() && fields.size() >= match.differences.size())) {
        continue;
      }
      nearest = other;
      match = {"changed", match.planned, other->second, std::move(fields)};
    }
    if (nearest != leftOver.end()) leftOver.erase(nearest);
  }
  for (const auto& [place, point] : leftOver) matches.push_back({"removed", nullptr, point});
  return matches;
}

bool isCovered(const Match& match, bool acceptChanged, bool strict) {
  return match.kind == "identical" ||
         (match.kind == "inputs_changed" && (acceptChanged || (match.fromBase && !strict)));
}

}  // namespace sweepd
