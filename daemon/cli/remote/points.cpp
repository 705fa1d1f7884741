#include "daemon/cli/remote/points.hpp"

#include <iostream>
#include <thread>

#include "daemon/cli/client/display.hpp"
#include "daemon/cli/common/output.hpp"

namespace sweepd::cli {
namespace {

constexpr Duration kAttemptPollInterval = 500ms;

/// With `follow`, it waits for a queued point's first.
int64_t latestAttemptOf(const Client& client, const LogArguments& arguments) {
  while (true) {
    const Json point = client.get(pointPath(arguments.id));
    if (const Json& attempts = field(point, "attempts"); !attempts.empty()) {
      return integerOf(attempts.back(), "id");
    }
    const std::string state = textOf(point, "state");
    if (!arguments.follow || state != nameOf(PointState::Queued)) {
      throw std::runtime_error(
          fmt::format("point {} has no attempt: it is {}", arguments.id, state));
    }
    std::this_thread::sleep_for(kAttemptPollInterval);
  }
}

std::string describeAttempt(const Json& attempt) {
  Strings points;
  for (const auto& point : field(attempt, "point_ids")) points.push_back(textOf(point));
  std::string name = "the log of attempt " + textOf(attempt, "id");
  if (points.empty()) return name;
  return fmt::format("{}, for point {} of sweep {}", name, join(points, ", "),
                     textOf(attempt, "sweep_id"));
}

void printFailure(const Json& attempt) {
  std::string line =
      fmt::format("attempt {}: {}, blame {}, phase {}", textOf(attempt, "id"),
                  textOf(attempt, "cause"), textOf(attempt, "blame"), textOf(attempt, "phase"));
  if (const auto node = unlessEmpty(textOf(attempt, "node"))) line += ", on " + *node;
  printLine(line);
  for (const auto& evidence : field(attempt, "lines")) printLine("  " + textOf(evidence));
  printLine("  next: " + textOf(attempt, "advice"));
  printLine("  log: sweepd logs " + textOf(attempt, "id"));
}

}  // namespace

int why(const CommonOptions& options, const WhyArguments& arguments) {
  const Client client(options);
  const Json answer = client.get(pointPath(arguments.point) + "/why");
  if (options.json) {
    printJson(answer);
    return kSucceeded;
  }

  std::string headline = fmt::format("point {} is {}", arguments.point, textOf(answer, "state"));
  if (const auto reason = unlessEmpty(textOf(answer, "reason"))) headline += ": " + *reason;
  printLine(headline);
  if (const auto position = unlessEmpty(textOf(answer, "position"))) {
    printLine(
        fmt::format("place {} of {} in the queue", *position, textOf(answer, "queue_length")));
  }
  if (const auto start = unlessEmpty(textOf(answer, "start_at")))
    printLine("it should start at " + *start);
  const Json point = client.get(pointPath(arguments.point));
  printLine(fmt::format("it is in sweep {}: {}, {}, concurrency {}", textOf(point, "sweep_id"),
                        textOf(point, "key"), topologyCell(point), textOf(point, "conc")));
  for (const auto& attempt : field(point, "attempts")) {
    if (!field(attempt, "cause").is_null()) printFailure(attempt);
    if (isTrue(attempt, "held")) printLine("  " + describeHold(point, attempt));
  }
  return kSucceeded;
}

int logs(const CommonOptions& options, const LogArguments& arguments) {
  const Client client(options);
  const int64_t attempt = arguments.isPoint ? latestAttemptOf(client, arguments) : arguments.id;
  std::string path = fmt::format("/v1/attempts/{}/log?follow={}", attempt, arguments.follow);
  if (arguments.tail) path += fmt::format("&tail={}", *arguments.tail);
  const Json shown = client.get(fmt::format("/v1/attempts/{}", attempt));
  printNotice(describeAttempt(shown));
  client.stream(path, [](std::string_view bytes) { std::cout << bytes << std::flush; });
  return kSucceeded;
}

}  // namespace sweepd::cli
