#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sweepd {

using Strings = std::vector<std::string>;

Strings split(std::string_view text, char separator);
Strings words(std::string_view text);
std::string join(const Strings& parts, std::string_view separator);
std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::string replaceAll(std::string text, std::string_view from, std::string_view to);
/// At most `bytes` bytes, never ending inside a UTF-8 character.
std::string_view truncateUtf8(std::string_view text, size_t bytes);
std::optional<int64_t> parseInteger(std::string_view text);
bool isVariableName(std::string_view text);

/// Shell-style `*`, `?` and `[...]`; `*` also crosses slashes.
bool globMatch(const std::string& pattern, const std::string& text);
/// "; did you mean `x`?" for the nearest plausible candidate, else nothing.
std::string suggestion(std::string_view wrong, const Strings& candidates);

/// Milliseconds in `250ms`, `5s`, `10m`, `2h`, `7d` or a sum such as `1h30m`.
std::optional<int64_t> parseDuration(std::string_view text);
std::string describeDuration(int64_t milliseconds);

std::string hex(std::string_view bytes);
std::string sha256(std::string_view bytes);

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

}  // namespace sweepd
