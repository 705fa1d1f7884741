#include "daemon/cli/remote/results.hpp"

#include <iostream>

#include "daemon/cli/client/display.hpp"
#include "daemon/cli/common/output.hpp"

namespace sweepd::cli {
namespace {

/// `12.50 (+3.1%)`.
std::string measureCell(const Json& item, const std::string& name) {
  const Json& measure = dig(item, {"measures", name});
  std::string cell = decimal(field(measure, "value"), 2);
  if (const auto change = numberOf(measure, "change")) {
    cell += fmt::format(" ({}{:.1f}%)", *change > 0 ? "+" : "", *change * 100);
  }
  return cell;
}

void printComparison(const Json& reply) {
  Table rows{
      {"KEY", "TOPOLOGY", "CONC", "THROUGHPUT_PER_GPU", "INTERACTIVITY", "SCORE", "VERDICT"}};
  for (const auto& item : field(reply, "items")) {
    rows.push_back({cellOf(item, "key"), cellOf(item, "topology"), cellOf(item, "conc"),
                    measureCell(item, "throughput_per_gpu"), measureCell(item, "interactivity"),
                    measureCell(item, "score"), cellOf(item, "verdict")});
  }
  printTable(rows);
  if (field(reply, "with").empty()) {
    return printLine("none of these recipes has published results; name a sweep with --with");
  }

  Strings counts;
  for (const auto& [verdict, count] : field(reply, "counts").items()) {
    counts.push_back(textOf(count) + " " + verdict);
  }
  printLine(join(counts, ", ") + (isTrue(reply, "simulated") ? " (simulated)" : ""));
}

}  // namespace

int results(const CommonOptions& options, const ResultArguments& arguments) {
  const Client client(options);
  if (!options.json && arguments.format == "table") {
    printResults(client, arguments.sweep, wire::decodeName<PointKind>(arguments.kind));
    return kSucceeded;
  }
  const auto* format = arguments.format == "csv" ? "csv" : "json";
  std::cout << client.getText(fmt::format("{}/results?kind={}&format={}",
                                          sweepPath(arguments.sweep), arguments.kind, format));
  return kSucceeded;
}

int compare(const CommonOptions& options, const CompareArguments& arguments) {
  std::string path =
      sweepPath(arguments.sweep) + "/compare?threshold=" + http::escape(arguments.threshold);
  if (const int64_t baseline = arguments.baseline.value_or(0); baseline > 0) {
    path += fmt::format("&with={}", baseline);
  }
  const Json reply = Client(options).get(path);
  if (options.json) {
    printJson(reply);
  } else {
    printComparison(reply);
  }
  return integerOf(field(reply, "counts"), "regressed") > 0 ? kFailed : kSucceeded;
}

}  // namespace sweepd::cli
