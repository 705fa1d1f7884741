#pragma once

#include "recipes/base/json.hpp"
#include "recipes/base/names.hpp"

namespace sweepd {

enum class LogLevel { Debug, Info, Warning, Error };

constexpr auto namesOf(LogLevel /*tag*/) {
  using enum LogLevel;
  return std::to_array<Named<LogLevel>>(
      {{Debug, "debug"}, {Info, "info"}, {Warning, "warning"}, {Error, "error"}});
}

/// `about` holds the sweep, point, attempt or cluster that a line is about.
class Logger {
 public:
  Logger() = default;
  Logger(const Logger&) = delete;
  Logger& operator=(const Logger&) = delete;
  virtual ~Logger() = default;

  virtual void write(LogLevel level, const std::string& message, const Json& about) = 0;

  void debug(const std::string& message, const Json& about = {}) {
    write(LogLevel::Debug, message, about);
  }
  void info(const std::string& message, const Json& about = {}) {
    write(LogLevel::Info, message, about);
  }
  void warning(const std::string& message, const Json& about = {}) {
    write(LogLevel::Warning, message, about);
  }
  void error(const std::string& message, const Json& about = {}) {
    write(LogLevel::Error, message, about);
  }
};

}  // namespace sweepd
