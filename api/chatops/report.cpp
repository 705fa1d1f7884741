#include "api/chatops/report.hpp"

#include <iomanip>
#include <sstream>

#include "api/views/results.hpp"
#include "api/views/waiting.hpp"
#include "store/sweeps.hpp"

namespace sweepd::report {
namespace {

constexpr size_t kListed = 8;
constexpr size_t kResultRows = 40;

std::string fixed(const Json& number, int digits) {
  std::ostringstream text;
  if (number.is_number()) text << std::fixed << std::setprecision(digits) << number.get<double>();
  return text.str();
}

std::string bullets(const Strings& items) {
  std::string text;
  for (size_t i = 0; i < std::min(items.size(), kListed); ++i) text += "\n- " + items[i];
  return text + (items.size() > kListed
                     ? "\n- and " + std::to_string(items.size() - kListed) + " more"
                     : "");
}

std::string coverage(const Json& reply) {
  Strings counts;
  for (const auto& [kind, count] : field(reply, "coverage").items()) {
    if (count > 0) counts.push_back(textOf(count) + " " + replaceAll(kind, "_", " "));
  }
  Strings gaps;
  for (const auto& gap : field(reply, "gaps")) {
    const Strings differences = gap["differences"];
    gaps.push_back(replaceAll(gap["match"], "_", " ") + ": " + asCode(textOf(gap, "key")) + " " +
                   asCode(textOf(gap, "topology")) + " at " + textOf(gap, "conc") +
                   (differences.empty() ? "" : ", " + asCode(join(differences, ", "))));
  }
  return counts.empty() ? "" : "\n\nCoverage: " + join(counts, ", ") + "." + bullets(gaps);
}

}  // namespace

std::string asCode(std::string_view text, size_t bytes) {
  static const std::map<char, std::string> lookalikes{
      {'`', "'"}, {'@', "@\u200b"}, {'<', "‹"}, {'>', "›"}, {'|', "¦"}};
  std::string span;
  for (const char c : truncateUtf8(trim(text), bytes)) {
    const auto lookalike = lookalikes.find(c);
    span += lookalike != lookalikes.end()
                ? lookalike->second
                : std::string(1, static_cast<unsigned char>(c) < ' ' ? ' ' : c);
  }
  return "`" + (span.empty() ? " " : span) + (trim(text).size() > bytes ? "…" : "") + "`";
}

std::string progress(Database& db, const Sweep& sweep) {
  auto counts = store::countPoints(db, sweep.id);
  int64_t total = 0;
  for (const auto& [state, count] : counts) total += count;
  std::string text = std::to_string(counts[state::kSucceeded] + counts[state::kReused]) + " of " +
                     std::to_string(total) + " points have a result";
  for (const auto* state : {state::kReused, state::kRunning, state::kStarting, state::kFailed,
                            state::kSkipped, state::kCancelled}) {
    if (counts[state] > 0) text += ", " + std::to_string(counts[state]) + " " + state;
  }
  if (sweep.scope == "partial") {
    text += ", " + std::to_string(field(sweep.reuse, "gaps").size()) + " left out";
  }
  return text + (sweep.simulated ? " (simulated)" : "");
}

std::string headline(const Context& context, Database& db, const Sweep& sweep) {
  const std::string at = sweep.commit.empty() ? "" : " at " + asCode(sweep.commit.substr(0, 12));
  const std::string superseded =
      sweep.supersededBy > 0 ? ", superseded by sweep " + std::to_string(sweep.supersededBy) : "";
  return "**Sweep " + std::to_string(sweep.id) + " " + sweep.state + "**" + at + superseded + ": " +
         progress(db, sweep) + ". " + context.linkTo(sweep.id);
}

std::string failures(Database& db, const Sweep& sweep) {
  std::map<std::pair<std::string, std::string>, std::vector<Point>> groups;
  for (auto& point : store::listPoints(db, {.sweepId = sweep.id, .state = state::kFailed})) {
    groups[{point.cause, point.key}].push_back(std::move(point));
  }
  Strings items;
  for (const auto& [group, points] : groups) {
    const auto attempt = db.find<Attempt>(points[0].attemptId);
    const std::string line = attempt ? textOf(attempt->failure, "line") : "";
    items.push_back(asCode(group.first) + " (" + points[0].blame + ") in " +
                    std::to_string(points.size()) + " of " + asCode(group.second) +
                    ", first point " + std::to_string(points[0].id) + " at concurrency " +
                    std::to_string(points[0].conc) + ": " +
                    asCode(line.empty() ? points[0].reason : line));
  }
  return items.empty() ? "" : "\n\nFailures:" + bullets(items);
}

std::string waiting(Database& db, const Sweep& sweep, const std::vector<PoolStatus>& pools) {
  std::map<std::string, std::pair<int64_t, std::string>> groups;
  for (const auto* state : {state::kQueued, state::kSubmitted}) {
    for (const auto& point : store::listPoints(db, {.sweepId = sweep.id, .state = state})) {
      const views::Reason reason = views::reasonOf(point, store::attemptsOf(db, point.id), pools);
      ++groups.try_emplace(reason.code + point.lane, 0, reason.text).first->second.first;
    }
  }
  Strings items;
  for (const auto& [code, group] : groups) {
    items.push_back(std::to_string(group.first) + ": " + asCode(group.second));
  }
  return items.empty() ? "" : "\n\nWaiting:" + bullets(items);
}

std::string results(Database& db, const Sweep& sweep) {
  const Json rows = views::results(db, sweep.id, "throughput", true);
  if (rows.empty()) return "";
  std::string table =
      "\n\n| Recipe | Shape | Concurrency | Tokens/s per GPU | Tokens/s per user | "
      "|\n|---|---|--:|--:|--:|---|";
  for (size_t i = 0; i < std::min(rows.size(), kResultRows); ++i) {
    const Json& row = rows[i];
    const Json& ours = row["sweepd"];
    Strings marks;
    if (isTrue(row, "simulated")) marks.emplace_back("simulated");
    if (row.contains("reused_from")) {
      marks.push_back("from sweep " + textOf(row["reused_from"], "sweep_id") +
                      (row["reused_from"]["match"] == "identical" ? "" : ", inputs changed"));
    }
    table += "\n| " +
             join({asCode(textOf(ours, "key")), asCode(textOf(ours, "topology")),
                   fixed(field(row, "conc"), 0), fixed(field(ours, "throughput_per_gpu"), 1),
                   fixed(field(ours, "interactivity"), 1), join(marks, ", ")},
                  " | ") +
             " |";
  }
  return table + (rows.size() > kResultRows
                      ? "\n\nThe dashboard has all " + std::to_string(rows.size()) + " rows."
                      : "");
}

std::string comparison(Database& db, const Sweep& sweep) {
  const Json compared = views::compare(db, sweep, 0, views::kDefaultThreshold);
  const Json& counts = compared["counts"];
  if (compared["with"].empty()) return "";
  return "\n\nAgainst the last published results: " + textOf(counts, "regressed") + " regressed, " +
         textOf(counts, "improved") + " improved and " + textOf(counts, "unchanged") + " within " +
         fixed(views::kDefaultThreshold * 100, 0) + "%.";
}

std::string plan(const Commands::Submitted& planned) {
  std::map<std::string, std::pair<int64_t, int64_t>> byKey;
  for (const auto& point : planned.points) {
    auto& [count, gpus] = byKey[asCode(point.key) + " on " + asCode(point.sku)];
    ++count;
    gpus = std::max(gpus, point.gpus);
  }
  Strings items;
  for (const auto& [recipe, size] : byKey) {
    items.push_back(recipe + ": " + std::to_string(size.first) + " points of up to " +
                    std::to_string(size.second) + " GPUs");
  }
  return "**" + std::to_string(planned.points.size()) + " points** would run." + bullets(items);
}

std::string reuse(const Context& context, const Json& reply) {
  std::string text = "**Reused sweep " + textOf(reply, "run_id") + "** as sweep " +
                     textOf(reply, "sweep_id") + ", saving " + fixed(reply["gpu_hours_saved"], 2) +
                     " GPU-hours.";
  for (const auto& note : reply["notes"]) text += " Note that " + textOf(note) + ".";
  if (!reply["gaps"].empty()) {
    text += isTrue(reply, "partial") ? " The gaps below are left out." : " The gaps below run now.";
  }
  return text + " " + context.linkTo(reply["sweep_id"]) + coverage(reply);
}

std::string refusal(const Refusal& refusal) {
  if (refusal.extra.contains("coverage")) {
    return "**Refused:** sweep " + textOf(refusal.extra, "run_id") +
           " did not measure every point as it is now. Add `--fill` to run the gaps, `--partial` "
           "to leave them out, or "
           "`--accept-changed` to take those whose inputs changed." +
           coverage(refusal.extra);
  }
  Strings causes;
  for (const auto& cause : split(refusal.what(), '\n')) causes.push_back(asCode(cause, 400));
  return "**Refused:**" + (causes.size() == 1 ? " " + causes[0] : bullets(causes));
}

}  // namespace sweepd::report
