#include "daemon/policy/coverage.hpp"

#include <map>
#include <set>

#include "recipes/base/format.hpp"
#include "recipes/identity/identity.hpp"

namespace sweepd {
namespace {

/// Source points that no planned point has matched yet, by `workloadOf`.
using LeftOvers = std::multimap<std::string, const Point*>;

std::string workloadOf(const Point& point) {
  const PointSpec& spec = point.spec;
  return fmt::format("{} {} {} {}", spec.key, spec.kind, spec.row.text("isl"),
                     spec.row.text("osl"));
}

Strings rowDifferences(const Point& a, const Point& b) {
  Strings paths = differingPaths(a.spec.row.json(), b.spec.row.json());
  for (const auto* derived : {"run-eval", "recipe-fingerprint", "exp-name"}) {
    std::erase(paths, derived);
  }
  return paths;
}

bool haveSameLoad(const Point& a, const Point& b, const Strings& differences) {
  if (a.spec.conc == b.spec.conc) return true;
  // A list of concurrencies that grew or shrank is still the same row.
  const bool eitherHasSeveral =
      a.spec.row.concurrencies().size() > 1 || b.spec.row.concurrencies().size() > 1;
  return eitherHasSeveral && differences == Strings{"conc"};
}

Match matchSameRow(const Point& planned, const Point& source, const CompareInputs& compare) {
  if (!source.hasResult()) return {MatchKind::Failed, &planned, &source};
  auto [names, fromBase, isAccepted] = compare(planned, source);
  const MatchKind kind = names.empty() ? MatchKind::Identical : MatchKind::InputsChanged;
  return {kind, &planned, &source, std::move(names), fromBase, isAccepted};
}

/// Takes the nearest left-over point of the same recipe and workload, at the same concurrency.
Match matchChangedRow(const Point& planned, LeftOvers& leftOvers) {
  Match match{MatchKind::Missing, &planned};
  auto nearest = leftOvers.end();
  const auto [first, end] = leftOvers.equal_range(workloadOf(planned));
  for (auto candidate = first; candidate != end; ++candidate) {
    Strings differences = rowDifferences(planned, *candidate->second);
    const bool isNearer =
        nearest == leftOvers.end() || differences.size() < match.differences.size();
    if (!isNearer || !haveSameLoad(planned, *candidate->second, differences)) continue;
    nearest = candidate;
    match = {MatchKind::Changed, &planned, candidate->second, std::move(differences)};
  }
  if (nearest != leftOvers.end()) leftOvers.erase(nearest);
  return match;
}

}  // namespace

std::vector<Match> matchPoints(const std::vector<Point>& planned, const std::vector<Point>& source,
                               const CompareInputs& compare) {
  std::map<std::string, const Point*> sourceByRow;
  for (const auto& point : source) sourceByRow.emplace(point.spec.row.measurementKey(), &point);

  std::vector<Match> matches;
  std::set<const Point*> matched;
  for (const auto& point : planned) {
    const auto same = sourceByRow.find(point.spec.row.measurementKey());
    if (same == sourceByRow.end()) {
      matches.push_back({MatchKind::Missing, &point});
      continue;
    }
    matched.insert(same->second);
    matches.push_back(matchSameRow(point, *same->second, compare));
  }

  LeftOvers leftOvers;
  for (const auto& point : source) {
    if (!matched.contains(&point)) leftOvers.emplace(workloadOf(point), &point);
  }
  for (auto& match : matches) {
    if (match.kind == MatchKind::Missing) match = matchChangedRow(*match.planned, leftOvers);
  }
  for (const auto& [workload, point] : leftOvers) {
    matches.push_back({MatchKind::Removed, nullptr, point});
  }
  return matches;
}

bool isCovered(const Match& match, const ReuseRequest& request, ReuseRule rule) {
  if (match.kind == MatchKind::Identical) return true;
  if (match.kind != MatchKind::InputsChanged) return false;
  return request.acceptChanged || match.isAccepted || (match.fromBase && rule == ReuseRule::Merged);
}

Strings hardwareDifferences(const Config& config, const Point& planned, const Attempt& attempt) {
  const auto underName = [](const Hardware& hardware) {
    return Json{{"hardware", hardware.settings}};
  };
  std::optional<Strings> fewest;
  for (const auto& name : planned.routing.pools.names()) {
    const Pool* pool = config.pool(name);
    if (pool == nullptr) continue;
    Strings differences =
        differingPaths(underName(pool->hardware()), underName(attempt.spec.hardware));
    if (!fewest || differences.size() < fewest->size()) fewest = std::move(differences);
  }
  return fewest.value_or(Strings{"hardware"});
}

}  // namespace sweepd
