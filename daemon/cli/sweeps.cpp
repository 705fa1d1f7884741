// The commands that start, follow and read sweeps.
#include <iostream>
#include <thread>

#include "daemon/cli/client.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/request_body.hpp"

namespace sweepd::cli {
namespace {

std::string pathOf(const Arguments& arguments) {
  return (arguments.point ? "/v1/points/" : "/v1/sweeps/") + std::to_string(arguments.id);
}

/// Prints the sweep, at its end under `--wait`.
int finish(const Client& client, const Arguments& arguments, Json sweep, bool withPoints = false) {
  if (arguments.wait) sweep = awaitSweep(client, sweep["id"], true);
  if (arguments.json) {
    printJson(sweep);
  } else {
    printSweep(client, sweep, withPoints);
  }
  return arguments.wait && sweep["state"] != "succeeded" ? kFailed : 0;
}

int act(const Arguments& arguments, const std::string& action) {
  const Client client(arguments);
  const Json reply = client.post(pathOf(arguments) + "/" + action);
  if (arguments.point && arguments.json && !arguments.wait) {
    printJson(reply);
    return 0;
  }
  return finish(client, arguments,
                arguments.point ? client.get("/v1/sweeps/" + textOf(reply, "sweep_id")) : reply);
}

int64_t latestAttempt(const Client& client, const Arguments& arguments) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(500))) {
    const Json point = client.get(pathOf(arguments));
    if (!point["attempts"].empty()) return point["attempts"].back()["id"];
    if (!arguments.follow || point["state"] != "queued") {
      throw std::runtime_error("point " + textOf(point, "id") + " has no attempt: it is " +
                               textOf(point, "state"));
    }
  }
}

std::string percent(const Json& measure) {
  const Json& change = field(measure, "change");
  return decimal(field(measure, "value"), 2) +
         (change.is_null() ? ""
                           : std::string(" (") + (change > 0 ? "+" : "") +
                                 decimal(change.get<double>() * 100, 1) + "%)");
}

}  // namespace

int submit(const Arguments& arguments) {
  const Client client(arguments);
  const Json sweep = client.post("/v1/sweeps", requestBody(arguments));
  for (const auto& warning : sweep["warnings"]) std::cerr << printable(warning) << '\n';
  if (!arguments.dryRun) return finish(client, arguments, sweep);
  arguments.json ? printJson(sweep) : printPlanned(sweep["points"]);
  return 0;
}

int status(const Arguments& arguments) {
  const Client client(arguments);
  if (arguments.id > 0) return finish(client, arguments, client.get(pathOf(arguments)), true);
  Json page = client.get("/v1/sweeps?limit=50&state=" + http::escape(arguments.state) +
                         (arguments.pr > 0 ? "&pr=" + std::to_string(arguments.pr) : ""));
  if (arguments.json) {
    printJson(page);
    return 0;
  }
  for (auto& sweep : page["items"]) {
    sweep["done"] = std::to_string(integerOf(sweep["counts"], "succeeded") +
                                   integerOf(sweep["counts"], "reused")) +
                    "/" + textOf(sweep, "total");
    sweep["failed"] = sweep["counts"]["failed"];
    sweep["gpu_hours"] = decimal(sweep["gpu_seconds"].get<double>() / 3600, 2);
    if (!sweep["commit"].is_null()) sweep["commit"] = textOf(sweep, "commit").substr(0, 12);
  }
  printItems(page["items"],
             {"id", "state", "pr", "commit", "done", "failed", "gpu_hours", "actor", "created_at"});
  return 0;
}

int why(const Arguments& arguments) {
  const Client client(arguments);
  const std::string path = "/v1/points/" + std::to_string(arguments.id);
  const Json answer = client.get(path + "/why");
  if (arguments.json) {
    printJson(answer);
    return 0;
  }
  printLine("point " + std::to_string(arguments.id) + " is " + textOf(answer, "state") +
            (answer["reason"].is_null() ? "" : ": " + textOf(answer, "reason")));
  if (!answer["position"].is_null()) {
    printLine("place " + textOf(answer, "position") + " of " + textOf(answer, "queue_length") +
              " in the queue, by priority and age");
  }
  const Json point = client.get(path);
  for (const auto& attempt : point["attempts"]) {
    if (attempt["cause"].is_null()) continue;
    printLine("attempt " + textOf(attempt, "id") + ": " + textOf(attempt, "cause") + ", blame " +
              textOf(attempt, "blame") + ", phase " + textOf(attempt, "phase") +
              (attempt["node"].is_null() ? "" : ", on " + textOf(attempt, "node")));
    for (const auto& line : attempt["lines"]) printLine("  " + textOf(line));
  }
  return 0;
}

int logs(const Arguments& arguments) {
  const Client client(arguments);
  const int64_t id = arguments.point ? latestAttempt(client, arguments) : arguments.id;
  const std::string query = std::string("?follow=") + (arguments.follow ? "true" : "false") +
                            (arguments.tail ? "&tail=" + std::to_string(*arguments.tail) : "");
  client.stream("/v1/attempts/" + std::to_string(id) + "/log" + query,
                [](std::string_view bytes) { std::cout << bytes << std::flush; });
  return 0;
}

int results(const Arguments& arguments) {
  const Client client(arguments);
  const std::string kind = arguments.kind.empty() ? "throughput" : arguments.kind;
  if (arguments.json || arguments.format == "json" || arguments.format == "csv") {
    std::cout << client.text("GET",
                             pathOf(arguments) + "/results?kind=" + kind +
                                 (arguments.format == "csv" ? "&format=csv" : ""),
                             {});
  } else {
    printResults(client, arguments.id, kind);
  }
  return 0;
}

int compare(const Arguments& arguments) {
  Json reply = Client(arguments).get(
      pathOf(arguments) + "/compare?threshold=" + http::escape(arguments.threshold) +
      (arguments.with > 0 ? "&with=" + std::to_string(arguments.with) : ""));
  const int code = reply["counts"]["regressed"] > 0 ? kFailed : 0;
  if (arguments.json) {
    printJson(reply);
    return code;
  }
  for (auto& item : reply["items"]) {
    for (const auto& [name, measure] : Json(item["measures"]).get<std::map<std::string, Json>>()) {
      item[name] = percent(measure);
    }
  }
  printItems(reply["items"], {"key", "topology", "conc", "throughput_per_gpu", "interactivity",
                              "score", "verdict"});
  Strings counts;
  for (const auto& [verdict, count] : reply["counts"].items()) {
    counts.push_back(textOf(count) + " " + verdict);
  }
  printLine(reply["with"].empty()
                ? "none of these recipes has published results; name a sweep with --with"
                : join(counts, ", ") + (isTrue(reply, "simulated") ? " (simulated)" : ""));
  return code;
}

int cancel(const Arguments& arguments) { return act(arguments, "cancel"); }
int retry(const Arguments& arguments) { return act(arguments, "retry"); }
int publish(const Arguments& arguments) { return act(arguments, "publish"); }

int reuse(const Arguments& arguments) {
  const Client client(arguments);
  Json body{{"pr", arguments.pr},
            {"ref", arguments.ref.empty() ? "HEAD" : arguments.ref},
            {"fill", arguments.fill},
            {"partial", arguments.partial},
            {"accept_changed", arguments.acceptChanged}};
  if (arguments.id > 0) body["run_id"] = arguments.id;
  if (!arguments.actor.empty()) body["actor"] = arguments.actor;
  const Json reply = client.post("/v1/reuse-sweep-run", body);
  if (arguments.json) {
    printJson(reply);
  } else {
    printLine("sweep " + textOf(reply, "sweep_id") + " reuses sweep " + textOf(reply, "run_id") +
              ", saving " + decimal(reply["gpu_hours_saved"], 2) + " GPU-hours");
    for (const auto& note : reply["notes"]) printLine("note: " + textOf(note));
    printItems(Json::array({reply["coverage"]}),
               {"identical", "inputs_changed", "changed", "missing", "failed", "removed"});
    if (!reply["gaps"].empty()) {
      printItems(reply["gaps"], {"match", "key", "topology", "conc", "differences"});
    }
  }
  return arguments.wait && awaitSweep(client, reply["sweep_id"], true)["state"] != "succeeded"
             ? kFailed
             : 0;
}

}  // namespace sweepd::cli
