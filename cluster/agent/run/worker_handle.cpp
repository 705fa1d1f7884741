#include "cluster/agent/run/worker_handle.hpp"

#include <unistd.h>

#include "cluster/process/child.hpp"
#include "cluster/process/clock.hpp"

namespace sweepd::agent {

WorkerHandle::WorkerHandle(const Command& command, const WorkOrder& order, Strings nodes)
    : state_{.name = order.name, .isUnpacking = order.inContainer},
      nodes_(std::move(nodes)),
      startedAt_(steadyClock()) {
  if (order.isMpiTask()) tasks_.emplace();
  Pipe input = Pipe::open();
  Pipe output = Pipe::open();
  spawn(command,
        {.input = input.read.get(), .output = output.write.get(), .errors = STDERR_FILENO});
  input.read.close();
  orders_ = std::move(input.write);
  reports_ = std::move(output.read);
  setNonBlocking(reports_.get());
  writeAll(orders_.get(), wire::toLine(order));
}

void WorkerHandle::readReports() {
  constexpr Duration kLongestUnpacking = 1h;
  if (steadyClock() - startedAt_ > kLongestUnpacking) state_.isUnpacking = false;
  if (state_.isConnected && readAvailable(reports_.get(), unread_) != Stream::Open) {
    reports_.close();
    state_.isConnected = false;
  }
  for (size_t end = unread_.find('\n'); end != std::string::npos; end = unread_.find('\n')) {
    takeLine(unread_.substr(0, end));
    unread_.erase(0, end + 1);
  }
}

// A container's start-up may print lines of its own.
void WorkerHandle::takeLine(const std::string& line) {
  if (tasks_) {
    tasks_->takeLine(line);
    state_.report = tasks_->merged();
    if (tasks_->hasAny()) state_.isUnpacking = false;
  } else if (auto report = wire::parse<WorkReport>(line)) {
    keepSamples(report->keeper.newSamples);
    keepReadings(report->meterReadings);
    state_.report = std::move(*report);
    state_.isUnpacking = false;
  }
}

// They get this node's time, so that all nodes' samples share one clock.
void WorkerHandle::keepSamples(std::vector<PowerSample> samples) {
  const Time now = wallClock();
  if (!powerSamples_.empty() && now <= powerSamples_.back().at) return;
  for (auto& sample : samples) sample.at = now;
  append(powerSamples_, samples);
}

void WorkerHandle::keepReadings(const std::vector<MeterReading>& readings) {
  if (readings.empty()) return;
  energyLog_.resize(readings.size(), {.node = node()});
  for (size_t gpu = 0; gpu < readings.size(); ++gpu) {
    energyLog_[gpu].uuid = readings[gpu].uuid;
    energyLog_[gpu].readings.push_back(readings[gpu].reading);
  }
  lastMeteredAt_ = readings.front().reading.at;
}

const std::string& WorkerHandle::node() const {
  return nodes_[tasks_ ? tasks_->speaker() % nodes_.size() : 0];
}

void WorkerHandle::signal(const WorkSignal& signal) {
  writeAll(orders_.get(), wire::toLine(signal));
  if (signal.stop) orders_.close();
}

}  // namespace sweepd::agent
