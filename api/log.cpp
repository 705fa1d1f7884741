#include "api/log.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <atomic>

#include "api/clock.hpp"

namespace sweepd::log {
namespace {

struct Output {
  Output() {
    logger.set_pattern("%v");
    logger.set_level(spdlog::level::off);
  }
  spdlog::logger logger{"sweepd", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  std::atomic<bool> json = false;
};

Output& output() {
  static Output instance;
  return instance;
}

void emit(spdlog::level::level_enum level, std::string message, const Json& ids) {
  if (!output().logger.should_log(level)) return;
  const std::string name = spdlog::level::to_string_view(level).data();
  if (output().json) {
    Json entry{{"time", timestamp(currentTime())}, {"level", name}, {"message", message}};
    entry.update(ids);
    return output().logger.log(level, dump(entry));
  }
  for (const auto& [key, value] : ids.items()) message += " " + key + "=" + textOf(value);
  // Text from a request must not be able to forge a line.
  std::ranges::replace_if(
      message, [](unsigned char c) { return c < ' '; }, ' ');
  output().logger.log(level, textOf(timestamp(currentTime())) + " " + name + " " + message);
}

}  // namespace

void configure(const std::string& format, const std::string& level) {
  output().json = format == "json";
  output().logger.set_level(spdlog::level::from_str(level));
}

void debug(const std::string& message, const Json& ids) {
  emit(spdlog::level::debug, message, ids);
}
void info(const std::string& message, const Json& ids) { emit(spdlog::level::info, message, ids); }
void warning(const std::string& message, const Json& ids) {
  emit(spdlog::level::warn, message, ids);
}
void error(const std::string& message, const Json& ids) { emit(spdlog::level::err, message, ids); }

}  // namespace sweepd::log
