#pragma once

#include <atomic>
#include <memory>

#include "daemon/config/config.hpp"
#include "recipes/base/logger.hpp"

namespace spdlog {
class logger;
}  // namespace spdlog

namespace sweepd {

/// The daemon's log, on standard error.
class StandardLog final : public Logger {
 public:
  StandardLog(LogFormat format, LogLevel least);

  void configure(LogFormat format, LogLevel least);
  void write(LogLevel level, const std::string& message, const Json& about) override;

 private:
  std::shared_ptr<spdlog::logger> output_;
  std::atomic<LogFormat> format_;
  std::atomic<LogLevel> least_;
};

/// For commands that print their own findings.
class SilentLog final : public Logger {
 public:
  void write(LogLevel /*level*/, const std::string& /*message*/, const Json& /*about*/) override {}
};

}  // namespace sweepd
