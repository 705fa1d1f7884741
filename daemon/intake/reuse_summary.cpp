#include "daemon/intake/reuse_summary.hpp"

#include <algorithm>

namespace sweepd {
namespace {

constexpr size_t kMaxNamedDifferences = 50;

Mismatch mismatchOf(const Match& match) {
  const PointSpec& point = (match.planned != nullptr ? match.planned : match.source)->spec;
  return {.match = match.kind,
          .key = point.key,
          .kind = point.kind,
          .topology = point.row.describeTopology(),
          .conc = point.conc,
          .sourcePoint = match.source == nullptr ? std::nullopt : std::optional(match.source->id),
          .differences = namedDifferences(match),
          .fromBase = match.fromBase};
}

Strings notesOn(const Sweep& source, PullNumber pr) {
  Strings notes;
  if (!source.spec.pr) {
    notes.push_back(fmt::format("sweep {} belongs to no pull request", source.id));
  } else if (source.spec.pr != pr) {
    notes.push_back(
        fmt::format("sweep {} belongs to another pull request, {}", source.id, *source.spec.pr));
  }
  if (!source.is(SweepState::Succeeded)) {
    notes.push_back(fmt::format("sweep {} ended as {}", source.id, source.status.state));
  }
  return notes;
}

}  // namespace

Strings namedDifferences(const Match& match) {
  Strings names = match.differences;
  names.resize(std::min(names.size(), kMaxNamedDifferences));
  return names;
}

ReuseSummary summariseReuse(const Sweep& source, const std::vector<Match>& matches,
                            const ReuseRequest& request, ReuseRule rule) {
  ReuseSummary summary{.source = source.id,
                       .pr = request.pr,
                       .sourcePr = source.spec.pr,
                       .notes = notesOn(source, request.pr)};
  for (const MatchKind kind : allValues<MatchKind>()) {
    summary.coverage[kind] = std::ranges::count(matches, kind, &Match::kind);
  }
  for (const auto& match : matches) {
    if (match.kind == MatchKind::Identical) continue;
    const bool isGap = match.kind != MatchKind::Removed && !isCovered(match, request, rule);
    auto& list = isGap ? summary.gaps : summary.differences;
    list.push_back(mismatchOf(match));
  }
  return summary;
}

Refusal refusalForGaps(const ReuseSummary& summary, size_t plannedPoints) {
  Strings ways{"`fill` runs them"};
  if (summary.gaps.size() < plannedPoints) ways.emplace_back("`partial` leaves them out");
  if (std::ranges::count(summary.gaps, MatchKind::InputsChanged, &Mismatch::match) > 0) {
    ways.emplace_back("`accept_changed` takes those whose inputs changed as they are");
  }
  return {Status::Conflict,
          fmt::format("sweep {} did not measure {} of the {} points as they are now: {}",
                      summary.source, summary.gaps.size(), plannedPoints, join(ways, ", ")),
          {.coverage = summary}};
}

std::optional<std::string> whyNotReusable(const Sweep& sweep, const PointCounts& counts) {
  using enum SweepScope;
  if (sweep.isActive()) return "is not finished";
  if (sweep.spec.request.isExperiment())
    return "is an experiment, and so no measurement of a commit";
  if (contains(std::array{Trimmed, EvalsOnly, AgentxFast}, sweep.spec.scope)) {
    return fmt::format("is {}, and so no full measurement", sweep.spec.scope);
  }
  if (counts.withResult() == 0) return "has no results";
  return std::nullopt;
}

std::optional<std::string> whyNotChosen(const Sweep& sweep) {
  if (sweep.isActive()) return "is not finished";
  if (!sweep.is(SweepState::Succeeded)) return "ended as " + nameOf(sweep.status.state);
  if (sweep.spec.scope != SweepScope::Full) return "is " + nameOf(sweep.spec.scope);
  return std::nullopt;
}

}  // namespace sweepd
