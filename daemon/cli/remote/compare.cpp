#include "daemon/cli/remote/compare.hpp"

#include "api/http/client.hpp"
#include "daemon/cli/client/display.hpp"
#include "daemon/cli/common/output.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::cli {
namespace {

/// `12.50 (+3.1%)`.
std::string measureCell(const Json& item, const std::string& name, int digits = 2) {
  const Json& measure = dig(item, {"measures", name});
  std::string cell = decimal(field(measure, "value"), digits);
  if (const auto change = numberOf(measure, "change")) cell += " (" + signedPercent(*change) + ")";
  return cell;
}

/// `3/3`, with those that were set aside.
std::string runsCell(const Json& runs) {
  std::string cell = textOf(runs, "current") + "/" + textOf(runs, "baseline");
  if (const Json& slow = field(runs, "set_aside"); !slow.empty())
    cell += fmt::format(", {} set aside", slow.size());
  return cell;
}

void printComparison(const Json& reply) {
  Table rows{{"KEY", "TOPOLOGY", "CONC", "THROUGHPUT_PER_GPU", "INTERACTIVITY", "SCORE", "VERDICT",
              "FINDING", "INTERVAL", "RUNS", "MEDIAN_TTFT"}};
  for (const auto& item : field(reply, "items")) {
    rows.push_back({cellOf(item, "key"), topologyCell(item), cellOf(item, "conc"),
                    measureCell(item, "throughput_per_gpu"), measureCell(item, "interactivity"),
                    measureCell(item, "score"), cellOf(item, "verdict"), cellOf(item, "finding"),
                    intervalCell(field(item, "interval")), runsCell(field(item, "runs")),
                    measureCell(item, "median_ttft", 3)});
  }
  printTable(rows);
  if (field(reply, "with").empty())
    return printLine("none of these recipes has published results; name a sweep with --with");
  for (const auto& note : field(reply, "notes")) printLine(textOf(note));
  if (isTrue(reply, "confirmable"))
    printLine("With --confirm, sweepd runs more repeats of those points.");
  Strings counts;
  for (const auto& [verdict, count] : field(reply, "counts").items())
    counts.push_back(textOf(count) + " " + verdict);
  printLine(join(counts, ", ") + (isTrue(reply, "simulated") ? " (simulated)" : ""));
}

/// False when a run could not be had.
bool runUntilDecided(const Client& client, const std::string& path) {
  while (true) {
    const Json started = client.post(path);
    if (field(started, "items").empty()) return true;
    bool allSucceeded = true;
    for (const auto& sweep : field(started, "items")) {
      printNotice(fmt::format("sweep {} adds runs to {} points of sweep {}", textOf(sweep, "id"),
                              textOf(sweep, "total"), textOf(dig(sweep, {"request", "confirms"}))));
      const Json ended = awaitSweep(client, integerOf(sweep, "id"));
      if (hasSucceeded(ended)) continue;
      printNotice(fmt::format("sweep {0} ended as {1}; `sweepd status {0}` says why",
                              textOf(ended, "id"), textOf(ended, "state")));
      allSucceeded = false;
    }
    if (!allSucceeded) return false;
  }
}

}  // namespace

int compare(const CommonOptions& options, const CompareArguments& arguments) {
  std::string query = "?threshold=" + http::escape(arguments.threshold);
  if (const int64_t baseline = arguments.baseline.value_or(0); baseline > 0)
    query += fmt::format("&with={}", baseline);
  const Client client(options);
  const std::string path = sweepPath(arguments.sweep);
  const bool hasAllRuns = !arguments.confirms || runUntilDecided(client, path + "/confirm" + query);
  const Json reply = client.get(path + "/compare" + query);
  if (options.json) {
    printJson(reply);
  } else {
    printComparison(reply);
  }
  return integerOf(field(reply, "counts"), "regressed") > 0 || !hasAllRuns ? kFailed : kSucceeded;
}

}  // namespace sweepd::cli
