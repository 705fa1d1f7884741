#include "cluster/agent/worker/channel.hpp"

#include <poll.h>
#include <unistd.h>

#include "cluster/agent/worker/task_lines.hpp"
#include "cluster/process/clock.hpp"
#include "cluster/process/family.hpp"

namespace sweepd::agent {
namespace {

auto urgentParts(const WorkReport& report) {
  return std::tie(report.ports, report.log.phase, report.log.showsFatalError, report.server.ready,
                  report.server.stoppedListening, report.activity.loaded, report.confirmation,
                  report.ended);
}

}  // namespace

Channel::Channel() { setNonBlocking(STDIN_FILENO); }

std::optional<std::string> Channel::nextLine() {
  isOpen_ = isOpen_ && readAvailable(STDIN_FILENO, unread_) == Stream::Open;
  const size_t end = unread_.find('\n');
  if (end == std::string::npos) return std::nullopt;
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

std::optional<WorkOrder> Channel::receiveOrder() {
  while (true) {
    if (const auto line = nextLine()) return wire::parse<WorkOrder>(*line);
    if (!isOpen_ || stopRequested()) return std::nullopt;
    pollfd readable{STDIN_FILENO, POLLIN, 0};
    poll(&readable, 1, 1000);
  }
}

void Channel::receiveSignals() {
  while (const auto line = nextLine()) signal_ = wire::parse<WorkSignal>(*line).value_or(signal_);
  if (!isOpen_ || stopRequested()) signal_.stop = true;
}

void Channel::send(const WorkReport& report, Duration interval) {
  const SteadyTime now = steadyClock();
  if (urgentParts(report) == urgentParts(lastSent_) && now < nextReport_) return;
  lastSent_ = report;
  nextReport_ = now + interval;
  writeAll(STDOUT_FILENO, task_ ? taskLines(*task_, report) : wire::toLine(report));
}

}  // namespace sweepd::agent
