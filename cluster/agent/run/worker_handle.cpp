#include "cluster/agent/run/worker_handle.hpp"

#include <unistd.h>

#include "cluster/process/child.hpp"

namespace sweepd::agent {

WorkerHandle::WorkerHandle(const Strings& command, const WorkOrder& order, std::string node)
    : state_{.name = order.name}, node_(std::move(node)) {
  Pipe input = Pipe::open();
  Pipe output = Pipe::open();
  spawn({command},
        {.input = input.read.get(), .output = output.write.get(), .errors = STDERR_FILENO});
  input.read.close();
  orders_ = std::move(input.write);
  reports_ = std::move(output.read);
  setNonBlocking(reports_.get());
  writeAll(orders_.get(), wire::toLine(order));
}

void WorkerHandle::readReports() {
  if (state_.isConnected && readAvailable(reports_.get(), unread_) != Stream::Open) {
    reports_.close();
    state_.isConnected = false;
  }
  for (size_t end = unread_.find('\n'); end != std::string::npos; end = unread_.find('\n')) {
    // A container's start-up may print lines of its own.
    if (auto report = wire::parse<WorkReport>(unread_.substr(0, end))) {
      state_.report = std::move(*report);
    }
    unread_.erase(0, end + 1);
  }
}

void WorkerHandle::signal(const WorkSignal& signal) {
  writeAll(orders_.get(), wire::toLine(signal));
  if (signal.stop) orders_.close();
}

}  // namespace sweepd::agent
