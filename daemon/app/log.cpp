#include "daemon/app/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>

#include "cluster/process/clock.hpp"
#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

std::string jsonLine(LogLevel level, const std::string& message, const Json& about) {
  Json entry{{"time", describeTime(wallClock())}, {"level", level}, {"message", message}};
  if (about.is_object()) entry.update(about);
  return dump(entry);
}

std::string textLine(LogLevel level, const std::string& message, const Json& about) {
  std::string line = fmt::format("{} {} {}", describeTime(wallClock()), level, message);
  for (const auto& [key, value] : about.items()) line += " " + key + "=" + textOf(value);
  // Text from a request must not be able to forge a line.
  const auto isControl = [](unsigned char c) { return c < ' '; };
  std::ranges::replace_if(line, isControl, ' ');
  return line;
}

}  // namespace

StandardLog::StandardLog(LogFormat format, LogLevel least)
    : output_(std::make_shared<spdlog::logger>("sweepd",
                                               std::make_shared<spdlog::sinks::stderr_sink_mt>())),
      format_(format),
      least_(least) {
  output_->set_pattern("%v");
}

void StandardLog::configure(LogFormat format, LogLevel least) {
  format_ = format;
  least_ = least;
}

void StandardLog::write(LogLevel level, const std::string& message, const Json& about) {
  if (level < least_) return;
  output_->info(format_ == LogFormat::JsonLines ? jsonLine(level, message, about)
                                                : textLine(level, message, about));
}

}  // namespace sweepd
