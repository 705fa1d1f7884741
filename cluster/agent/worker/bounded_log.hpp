#pragma once

#include <cstdint>
#include <string>

namespace sweepd::agent {

/// Passes the start of a command's output on at once, and of the rest only the end.
class BoundedLog {
 public:
  explicit BoundedLog(int64_t bytes) : room_(bytes) {}

  /// Gives what to write now. `lines` are whole.
  std::string add(std::string lines);
  /// Gives the end that was held back.
  std::string flush();

 private:
  void dropAllButEnd();

  int64_t room_;
  int64_t dropped_ = 0;
  std::string end_;
};

}  // namespace sweepd::agent
