#include "api/chatops/conversation/report.hpp"

#include <map>

#include "api/chatops/conversation/command.hpp"
#include "api/chatops/conversation/markdown.hpp"
#include "api/views/comparison.hpp"
#include "api/views/waiting.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd::report {
namespace {

using markdown::bullets;
using markdown::code;

constexpr size_t kMaxResultRows = 40;
constexpr size_t kMaxCauseBytes = 400;

std::string section(const std::string& title, const Strings& items) {
  return items.empty() ? "" : "\n\n" + title + ":" + bullets(items);
}

std::string inWords(MatchKind kind) { return replaceAll(nameOf(kind), "_", " "); }

std::string coverage(const ReuseSummary& summary) {
  Strings counts;
  for (const auto& [kind, count] : summary.coverage) {
    if (count > 0) counts.push_back(fmt::format("{} {}", count, inWords(kind)));
  }
  Strings gaps;
  for (const auto& gap : summary.gaps) {
    gaps.push_back(fmt::format("{}: {} {} at {}", inWords(gap.match), code(gap.key),
                               code(gap.topology), gap.conc));
    if (!gap.differences.empty()) gaps.back() += ", " + code(join(gap.differences, ", "));
  }
  return counts.empty() ? "" : "\n\nCoverage: " + join(counts, ", ") + "." + bullets(gaps);
}

std::string decidingLineOf(Database& db, const Point& point) {
  const auto attempt = db.find(point.status.attempt);
  const std::string line = attempt && attempt->status.failure ? attempt->status.failure->line : "";
  return line.empty() ? point.status.reason : line;
}

/// `points` failed of one cause, with one line.
std::string describeFailures(Database& db, const std::vector<Point>& points) {
  constexpr size_t kMostRecipes = 3;
  const Point& first = points.front();
  const Cause cause = first.status.cause.value_or(Cause::Unknown);
  Strings recipes;
  for (const auto& point : points) {
    if (!contains(recipes, code(point.spec.key))) recipes.push_back(code(point.spec.key));
  }
  if (const size_t count = recipes.size(); count > kMostRecipes) {
    recipes.resize(kMostRecipes);
    recipes.push_back(fmt::format("{} more", count - kMostRecipes));
  }
  return fmt::format("{} ({}) in {} of {}, first point {} at concurrency {}: {}. {}",
                     code(nameOf(cause)), textOf(orNull(first.status.blame)), points.size(),
                     join(recipes, ", "), first.id, first.spec.conc,
                     code(decidingLineOf(db, first)), traitsOf(cause).advice);
}

std::string oneDecimal(std::optional<double> number) {
  return number ? fmt::format("{:.1f}", *number) : "";
}

std::string resultRow(const views::PointResult& result) {
  const Point& point = result.point;
  const Measurement& measurement = result.measurement();
  Strings marks;
  if (const auto settings = views::settingsOf(point); !settings.empty())
    marks.push_back(code(settings.describe()));
  if (result.runs.size() > 1) marks.push_back(fmt::format("median of {}", result.runs.size()));
  if (measurement.isSimulated()) marks.emplace_back("simulated");
  if (!measurement.doubts().empty()) marks.emplace_back("doubtful");
  if (const auto& source = point.status.source) {
    marks.push_back(fmt::format("from sweep {}", source->sweep));
    if (source->match != MatchKind::Identical) marks.emplace_back("inputs changed");
  }
  const Strings cells{code(point.spec.key),
                      code(point.spec.row.describeTopology()),
                      textOf(orNull(measurement.concurrency())),
                      oneDecimal(measurement.throughputPerGpu()),
                      oneDecimal(measurement.interactivity()),
                      join(marks, ", ")};
  return "\n| " + join(cells, " | ") + " |";
}

std::string doubts(Database& db, const Sweep& sweep) {
  const auto points = store::pointsWithDoubts(db, sweep.id);
  Strings items;
  for (const auto& result :
       views::readResults(db, std::span(points).first(std::min(points.size(), kMaxResultRows)))) {
    const Measurement& measurement = result.measurement();
    if (measurement.doubts().empty()) continue;
    items.push_back(fmt::format("{} at concurrency {}: {}", code(result.point.spec.key),
                                textOf(orNull(measurement.concurrency())),
                                code(join(measurement.doubts(), "; "), kMaxCauseBytes)));
  }
  return section(fmt::format("Doubtful results, in {} points", points.size()), items);
}

}  // namespace

std::string shortCommit(const std::string& commit) {
  constexpr size_t kShownDigits = 12;
  return code(commit.substr(0, kShownDigits));
}

std::string progress(Database& db, const Sweep& sweep) {
  using enum PointState;
  const PointCounts counts = store::countPoints(db, sweep.id);
  std::string text =
      fmt::format("{} of {} points have a result", counts.withResult(), counts.total());
  for (const PointState state : {Reused, Running, Starting, Failed, Skipped, Cancelled}) {
    if (counts.of(state) > 0) text += fmt::format(", {} {}", counts.of(state), state);
  }
  if (sweep.spec.scope == SweepScope::Partial && sweep.spec.reuse) {
    text += fmt::format(", partial: {} left out", sweep.spec.reuse->gaps.size());
  }
  if (sweep.status.simulated) text += " (simulated)";
  return text;
}

std::string headline(const Context& context, Database& db, const Sweep& sweep) {
  std::string text = fmt::format("**Sweep {} {}**", sweep.id, sweep.status.state);
  if (sweep.spec.commit) text += " at " + shortCommit(*sweep.spec.commit);
  if (sweep.status.supersededBy) {
    text += fmt::format(", superseded by sweep {}", *sweep.status.supersededBy);
  }
  return fmt::format("{}: {}. {}", text, progress(db, sweep), context.linkTo(sweep.id));
}

std::string failures(Database& db, const Sweep& sweep) {
  std::map<std::pair<std::string, std::string>, std::vector<Point>> byCauseAndLine;
  for (const auto& point :
       store::listPoints(db, {.sweep = sweep.id, .state = PointState::Failed})) {
    byCauseAndLine[{nameOf(point.status.cause.value_or(Cause::Unknown)),
                    signatureOf(decidingLineOf(db, point))}]
        .push_back(point);
  }
  Strings items;
  for (const auto& [group, points] : byCauseAndLine) {
    items.push_back(describeFailures(db, points));
  }
  return section("Failures", items);
}

std::string waiting(Database& db, const Sweep& sweep, const WaitExplainer& explainWait) {
  struct Group {
    std::string firstReason;
    int64_t points = 0;
  };
  std::map<std::string, Group> byCodeAndPools;
  for (const PointState state : {PointState::Queued, PointState::Submitted}) {
    for (const auto& point : store::listPoints(db, {.sweep = sweep.id, .state = state})) {
      const views::PointReason reason =
          views::explainPoint(point, store::attemptsOf(db, point.id), explainWait);
      Group& group = byCodeAndPools[textOf(orNull(reason.code)) + point.routing.pools.text()];
      if (group.points == 0) group.firstReason = reason.text;
      ++group.points;
    }
  }
  Strings items;
  for (const auto& [key, group] : byCodeAndPools) {
    items.push_back(fmt::format("{}: {}", group.points, code(group.firstReason)));
  }
  return section("Waiting", items);
}

std::string results(Database& db, const Sweep& sweep) {
  const auto points = store::pointsWithResults(db, sweep.id, PointKind::Throughput);
  const auto rows =
      views::readResults(db, std::span(points).first(std::min(points.size(), kMaxResultRows)));
  if (rows.empty()) return "";
  std::string table =
      "\n\n| Recipe | Shape | Concurrency | Tokens/s per GPU | Tokens/s per user | |\n"
      "|---|---|--:|--:|--:|---|";
  for (size_t i = 0; i < std::min(rows.size(), kMaxResultRows); ++i) table += resultRow(rows[i]);
  if (std::max(rows.size(), points.size()) > kMaxResultRows) {
    table += fmt::format("\n\nThe dashboard has the rows of all {} points.", points.size());
  }
  return table + doubts(db, sweep);
}

std::string comparison(Database& db, const Sweep& sweep) {
  using enum views::Verdict;
  const views::Comparison compared =
      views::compareSweep(db, sweep, std::nullopt, tuning::kDefaultThreshold);
  if (compared.baselines.empty()) return "";
  return fmt::format(
      "\n\nAgainst the last published results: {} regressed, {} improved and {} unchanged. {}",
      compared.count(Regressed), compared.count(Improved), compared.count(Unchanged),
      join(compared.notes(), " "));
}

std::string whole(const Context& context, Database& db, const Sweep& sweep) {
  return headline(context, db, sweep) + failures(db, sweep) + comparison(db, sweep) +
         results(db, sweep);
}

std::string plan(const std::vector<Point>& points, const Estimate& estimate) {
  struct Size {
    int64_t points = 0;
    int64_t mostGpus = 0;
  };
  std::map<std::string, Size> byRecipe;
  for (const auto& point : points) {
    Size& size = byRecipe[code(point.spec.key) + " on " + code(point.routing.sku)];
    ++size.points;
    size.mostGpus = std::max(size.mostGpus, point.spec.gpus);
  }
  Strings items;
  for (const auto& [recipe, size] : byRecipe) {
    items.push_back(
        fmt::format("{}: {} points of up to {} GPUs", recipe, size.points, size.mostGpus));
  }
  std::string cost;
  if (estimate.gpuTime)
    cost = fmt::format(" By earlier runs they take {:.2f} GPU-hours.", inHours(*estimate.gpuTime));
  if (estimate.gpuTime && estimate.pointsWithoutHistory > 0)
    cost += fmt::format(" That leaves out {} without history.", estimate.pointsWithoutHistory);
  return fmt::format("**{} points** would run.{}{}", points.size(), cost, bullets(items));
}

std::string reuse(const Context& context, const Sweep& sweep) {
  const ReuseSummary summary = sweep.spec.reuse.value_or(ReuseSummary());
  std::string text = fmt::format("**Reused sweep {}** as sweep {}, saving {:.2f} GPU-hours.",
                                 summary.source, sweep.id, inHours(sweep.status.savedGpuTime));
  for (const auto& note : summary.notes) text += " Note that " + note + ".";
  if (!summary.gaps.empty()) {
    text += sweep.spec.scope == SweepScope::Partial
                ? " This is partial: the gaps below are left out, and publishing it takes them off "
                  "InferenceX's chart."
                : " The gaps below run now.";
  }
  return text + " " + context.linkTo(sweep.id) + coverage(summary) + changedInputs(sweep);
}

std::string refusal(const Refusal& refusal) {
  if (const auto& summary = refusal.details().coverage) {
    return fmt::format(
        "**Refused:** sweep {} did not measure every point as it is now. Add `--fill` to run the "
        "gaps, `--partial` to leave them out, or `--accept-changed` to take those whose inputs "
        "changed.{}",
        summary->source, coverage(*summary));
  }
  Strings causes;
  for (const auto& cause : split(refusal.what(), '\n')) {
    causes.push_back(code(cause, kMaxCauseBytes));
  }
  return "**Refused:**" + (causes.size() == 1 ? " " + causes.front() : bullets(causes));
}

std::string approvalNeeded() {
  return "This commit comes from a fork and has not run. A maintainer may comment `/sweep approve "
         "COMMIT`, with the whole hash of the commit that they reviewed.";
}

std::string changedInputs(const Sweep& sweep) {
  if (!sweep.spec.reuse) return "";
  std::map<std::string, int64_t> pointsByChange;
  for (const auto& point : sweep.spec.reuse->differences) {
    if (point.match != MatchKind::InputsChanged) continue;
    ++pointsByChange[code(join(point.differences, ", "), kMaxCauseBytes) +
                     (point.fromBase ? ", from the base branch" : ", accepted")];
  }
  Strings items;
  for (const auto& [change, points] : pointsByChange)
    items.push_back(fmt::format("{}, in {} points", change, points));
  return section("Reused although these inputs changed", items);
}

}  // namespace sweepd::report
