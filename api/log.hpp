#pragma once

#include <string>

#include "recipes/base/json.hpp"

/// The daemon's log. `ids` holds the sweep, point, attempt or cluster that a line is about.
namespace sweepd::log {

/// `format` is text or json. Nothing is logged before the first call.
void configure(const std::string& format, const std::string& level);

void debug(const std::string& message, const Json& ids = Json::object());
void info(const std::string& message, const Json& ids = Json::object());
void warning(const std::string& message, const Json& ids = Json::object());
void error(const std::string& message, const Json& ids = Json::object());

}  // namespace sweepd::log
