#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sweepd {

using Strings = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

Strings split(std::string_view text, char separator);
Strings words(std::string_view text);
std::string join(const Strings& parts, std::string_view separator);
std::string_view trim(std::string_view text);
/// Of the ASCII letters only.
std::string lowercase(std::string_view text);
std::string replaceAll(std::string text, std::string_view from, std::string_view to);
/// Replaces every character but letters, digits and `punctuation`.
std::string replaceUnless(std::string text, std::string_view punctuation, char replacement);
/// At most `bytes` bytes, never ending inside a UTF-8 character.
std::string_view truncateUtf8(std::string_view text, size_t bytes);

std::optional<int64_t> parseInteger(std::string_view text);
/// The number that the text starts with, or 0.
int64_t leadingInteger(std::string_view text);

bool isVariableName(std::string_view text);
/// `HICACHE_RATIO` for `hicache-ratio`.
std::string variableName(std::string_view name);
/// Letters, digits, `-`, `_` and `.`, as in the name of a pool or a node.
bool isPlainName(const std::string& text);

/// Shell-style `*`, `?` and `[...]`; `*` also crosses slashes.
bool globMatch(const std::string& pattern, const std::string& text);
/// "; did you mean `x`?" for the nearest plausible candidate, else nothing.
std::string suggestion(std::string_view wrong, const Strings& candidates);

inline bool mentions(std::string_view text, std::string_view phrase) {
  return text.find(phrase) != std::string_view::npos;
}

inline std::optional<std::string> unlessEmpty(std::string text) {
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <class Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

template <class Value>
Strings keysOf(const std::map<std::string, Value>& map) {
  Strings keys;
  for (const auto& [key, value] : map) keys.push_back(key);
  return keys;
}

/// The values of `layer` replace those of `environment`.
inline void overlay(Environment& environment, const Environment& layer) {
  for (const auto& [name, value] : layer) environment[name] = value;
}

}  // namespace sweepd
