#include "cluster/agent/worker/bounded_log.hpp"

#include <fmt/format.h>
#include "cluster/process/files.hpp"

namespace sweepd::agent {
namespace {

constexpr size_t kKeptEndBytes = kMebibyte;

}  // namespace

std::string BoundedLog::add(std::string lines) {
  if (room_ > 0) {
    room_ -= std::ssize(lines);
    if (room_ <= 0) {
      lines +=
          "[sweepd] this command has filled its share of the log; its last lines follow when it "
          "ends\n";
    }
    return lines;
  }
  end_ += lines;
  if (end_.size() > 2 * kKeptEndBytes) dropAllButEnd();
  return "";
}

std::string BoundedLog::flush() {
  if (dropped_ > 0) {
    end_.insert(0,
                fmt::format("[sweepd] {} bytes are left out here\n", std::exchange(dropped_, 0)));
  }
  return std::exchange(end_, "");
}

void BoundedLog::dropAllButEnd() {
  const size_t length = end_.find('\n', end_.size() - kKeptEndBytes) + 1;
  dropped_ += static_cast<int64_t>(length);
  end_.erase(0, length);
}

}  // namespace sweepd::agent
