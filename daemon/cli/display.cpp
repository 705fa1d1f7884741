// How sweeps and results look on a terminal.
#include <unistd.h>

#include <iostream>
#include <thread>

#include "cluster/process/files.hpp"
#include "daemon/cli/client.hpp"
#include "daemon/cli/output.hpp"

namespace sweepd::cli {
namespace {

constexpr int64_t kPatienceMs = 300'000;

std::string progressOf(const Json& sweep) {
  Strings parts;
  for (const auto& [state, count] : sweep["counts"].items()) {
    if (count > 0) parts.push_back(textOf(count) + " " + state);
  }
  return "sweep " + textOf(sweep, "id") + " " + textOf(sweep, "state") + ": " + join(parts, ", ") +
         " of " + textOf(sweep, "total");
}

}  // namespace

Json awaitSweep(const Client& client, int64_t id, bool patient) {
  const bool terminal = isatty(STDERR_FILENO) == 1;
  std::string shown;
  for (int64_t answeredAt = steadyClockMs();;
       std::this_thread::sleep_for(std::chrono::milliseconds(250))) {
    std::string line = "waiting for the daemon";
    try {
      Json sweep = client.get("/v1/sweeps/" + std::to_string(id));
      answeredAt = steadyClockMs();
      line = progressOf(sweep);
      if (!sweep["ended_at"].is_null()) {
        if (terminal) std::cerr << "\r\033[K";
        return sweep;
      }
    } catch (const Unavailable&) {
      if (!patient || steadyClockMs() - answeredAt > kPatienceMs) throw;
    }
    if (std::exchange(shown, line) != line) {
      std::cerr << (terminal ? "\r\033[K" + line : line + "\n");
    }
  }
}

void printSweep(const Client& client, const Json& sweep, bool withPoints) {
  printLine(progressOf(sweep) + (isTrue(sweep, "simulated") ? " (simulated)" : "") +
            (sweep["superseded_by"].is_null()
                 ? ""
                 : "; superseded by sweep " + textOf(sweep, "superseded_by")));
  if (!withPoints && sweep["counts"]["failed"] == 0) return;
  Json points = client.all("/v1/sweeps/" + textOf(sweep, "id") +
                           "/points?state=" + (withPoints ? "" : "failed"));
  for (auto& point : points) {
    point["point"] = point["id"];
    if (!point["attempts"].empty()) point["attempt"] = point["attempts"].back()["id"];
    point["reason"] = std::string(truncateUtf8(textOf(point, "reason"), 160));
  }
  printItems(points, {"point", "key", "kind", "topology", "conc", "state", "attempt", "reason"});
}

void printResults(const Client& client, int64_t id, const std::string& kind) {
  const bool eval = kind == "eval";
  std::vector<Strings> rows{{"KEY", "SKU", "TOPOLOGY", "CONC", eval ? "TASK" : "TOK/S/GPU",
                             eval ? "SCORE" : "TOK/S/USER", "NOTE"}};
  for (const auto& row :
       client.get("/v1/sweeps/" + std::to_string(id) + "/results?annotate=true&kind=" + kind)) {
    const Json& ours = row["sweepd"];
    Strings notes;
    if (isTrue(row, "simulated")) notes.emplace_back("simulated");
    if (row.contains("reused_from")) {
      notes.push_back("from sweep " + textOf(row["reused_from"], "sweep_id") + ", " +
                      textOf(row["reused_from"], "match"));
    }
    rows.push_back(
        {textOf(ours, "key"), textOf(ours, "sku"), textOf(ours, "topology"), textOf(row, "conc"),
         eval ? textOf(row, "task") : decimal(ours["throughput_per_gpu"], 1),
         eval ? decimal(row["score"], 4) : decimal(ours["interactivity"], 1), join(notes, ", ")});
  }
  printTable(rows);
}

void printPlanned(const Json& points) {
  printItems(points, {"key", "kind", "sku", "topology", "conc", "gpus", "nodes"});
  int64_t gpus = 0;
  for (const auto& point : points) gpus += integerOf(point, "gpus");
  printLine(std::to_string(points.size()) + " points, " + std::to_string(gpus) + " GPUs in total");
}

}  // namespace sweepd::cli
