#include "daemon/cli/remote/tuning.hpp"

#include <iostream>

#include "api/http/client.hpp"
#include "daemon/cli/client/display.hpp"
#include "daemon/cli/common/output.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::cli {
namespace {

std::string describeLead(const Json& ranking) {
  const std::string lead = signedPercent(numberOf(ranking, "lead").value_or(0));
  const std::string interval = intervalCell(field(ranking, "interval"));
  if (field(ranking, "within_noise").is_null())
    return fmt::format(
        "The best leads by {}, which may be noise: with --repeats 3, sweepd can tell.", lead);
  if (isTrue(ranking, "within_noise"))
    return fmt::format("The best is within noise of the next: {} ({}).", lead, interval);
  return fmt::format("The best is ahead of the next by {} ({}).", lead, interval);
}

void printRanking(const Json& ranking) {
  printLine(fmt::format("\n{} {} on {} at concurrency {}", textOf(ranking, "key"),
                        textOf(ranking, "topology"), textOf(ranking, "sku"),
                        textOf(ranking, "conc")));
  Table rows{{"RANK", "VARIANT", "TOK/S/GPU", "VS_BEST", "TOK/S/USER", "RUNS"}};
  for (const auto& variant : field(ranking, "variants")) {
    rows.push_back({cellOf(variant, "rank"), cellOf(variant, "variant"),
                    decimal(field(variant, "throughput_per_gpu"), 1),
                    signedPercent(numberOf(variant, "change").value_or(0)),
                    decimal(field(variant, "interactivity"), 1), cellOf(variant, "runs")});
  }
  printTable(rows);
  printLine(describeLead(ranking));
}

void printAnswers(const Json& searches) {
  Table rows{{"KEY", "SKU", "TOPOLOGY", "BEST_CONC", "MISSES_AT", "PROBES", "STOPPED"}};
  for (const auto& arm : searches) {
    const Json& missed = field(arm, "bracket").at(1);
    rows.push_back({cellOf(arm, "key"), cellOf(arm, "sku"), topologyCell(arm),
                    cellOf(arm, "best_conc"), missed.is_null() ? "-" : textOf(missed),
                    std::to_string(field(arm, "probes").size()), cellOf(arm, "stopped")});
  }
  printTable(rows);
}

void printProbes(const Json& arm) {
  printLine(fmt::format("{} {} on {}", textOf(arm, "key"), topologyCell(arm), textOf(arm, "sku")));
  Table rows{{"POINT", "CONC", "OUTCOME"}};
  for (const auto& [metric, limit] : field(arm, "targets").items())
    rows.front().push_back(variableName(metric));
  rows.front().emplace_back("REASON");
  for (const auto& probe : field(arm, "probes")) {
    Strings& row = rows.emplace_back(
        Strings{cellOf(probe, "point_id"), cellOf(probe, "conc"), cellOf(probe, "outcome")});
    for (const auto& [metric, limit] : field(arm, "targets").items())
      row.push_back(decimal(dig(probe, {"values", metric}), 4));
    row.push_back(textOf(probe, "reason"));
  }
  printTable(rows);
  printLine("");
}

std::string marksOn(const Json& entry) {
  Strings marks;
  if (const auto step = numberOf(entry, "step")) marks.push_back("step " + signedPercent(*step));
  if (isTrue(entry, "image_changed")) marks.push_back("new image " + textOf(entry, "image"));
  if (isTrue(entry, "simulated")) marks.emplace_back("simulated");
  return join(marks, ", ");
}

void printHistory(const Json& entries, bool isEval) {
  constexpr size_t kCommitDigits = 12;
  constexpr size_t kDateLength = 10;
  Table rows{{"SKU", "TOPOLOGY", "CONC", "SWEEP", "COMMIT", "DATE", isEval ? "TASK" : "TOK/S/GPU",
              isEval ? "SCORE" : "TOK/S/USER", "NOTE"}};
  for (const auto& entry : entries) {
    rows.push_back(
        {cellOf(entry, "sku"), topologyCell(entry), cellOf(entry, "conc"),
         cellOf(entry, "sweep_id"), cellOf(entry, "commit").substr(0, kCommitDigits),
         cellOf(entry, "measured_at").substr(0, kDateLength),
         isEval ? cellOf(entry, "task") : decimal(field(entry, "throughput_per_gpu"), 1),
         isEval ? decimal(field(entry, "score"), 4) : decimal(field(entry, "interactivity"), 1),
         marksOn(entry)});
  }
  printTable(rows);
}

}  // namespace

int search(const CommonOptions& options, const SearchArguments& arguments) {
  const Json reply = Client(options).get(sweepPath(arguments.sweep) + "/search");
  const Json& arms = field(reply, "items");
  if (options.json) {
    printJson(reply);
    return kSucceeded;
  }
  if (arms.empty())
    throw std::runtime_error(fmt::format(
        "sweep {} is no search; start one with `sweepd submit --target`", arguments.sweep));
  for (const auto& arm : arms) printProbes(arm);
  printAnswers(arms);
  return kSucceeded;
}

int history(const CommonOptions& options, const HistoryArguments& arguments) {
  const Client client(options);
  const std::string path =
      fmt::format("/v1/history?key={}&conc={}&sku={}&limit={}&kind={}", http::escape(arguments.key),
                  http::escape(arguments.conc), http::escape(arguments.sku),
                  http::escape(arguments.limit), arguments.kind);
  if (arguments.format == "csv") {
    std::cout << client.getText(path + "&format=csv");
    return kSucceeded;
  }
  const Json reply = client.get(path);
  if (options.json || arguments.format == "json") {
    printJson(reply);
    return kSucceeded;
  }
  if (field(reply, "items").empty())
    throw std::runtime_error(fmt::format(
        "no sweep has measured such a point of `{}`; experiments do not count", arguments.key));
  printHistory(field(reply, "items"), arguments.kind == nameOf(PointKind::Eval));
  return kSucceeded;
}

void printTuning(const Client& client, const Json& sweep) {
  if (!isTrue(sweep, "experiment")) return;
  const std::string path = sweepPath(integerOf(sweep, "id"));
  const Json rankings = client.get(path + "/variants");
  for (const auto& ranking : field(rankings, "items")) printRanking(ranking);
  const Json searches = client.get(path + "/search");
  if (field(searches, "items").empty()) return;
  printLine("");
  printAnswers(field(searches, "items"));
}

}  // namespace sweepd::cli
