#pragma once

#include <initializer_list>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "recipes/base/text.hpp"

namespace sweepd {

/// Keeps insertion order, as InferenceX's rows do. Its `==` heeds that order, so compare
/// `canonical` texts.
using Json = nlohmann::ordered_json;

inline constexpr int kMaxJsonDepth = 32;
inline constexpr int kMaxJsonKeys = 2000;

/// Parses JSON from outside. Throws InputError on bad syntax, a repeated key or input past the
/// limits.
Json parseJson(std::string_view text);
/// Never throws on invalid UTF-8, which logs often hold.
std::string dump(const Json& value, int indent = -1);
/// Compact ASCII with sorted keys: the text that InferenceX hashes. `ignored` applies to the top
/// level.
std::string canonical(const Json& value, std::initializer_list<std::string_view> ignored = {});

/// The value under `path`, or null where any step is missing.
const Json& dig(const Json& value, std::initializer_list<std::string_view> path);
inline const Json& field(const Json& value, std::string_view key) { return dig(value, {key}); }
/// A string as it is, null as nothing, anything else as JSON.
std::string textOf(const Json& value);
inline std::string textOf(const Json& value, std::string_view key) {
  return textOf(field(value, key));
}
inline bool isTrue(const Json& value, std::string_view key) { return field(value, key) == true; }
inline std::optional<double> numberOf(const Json& value, std::string_view key) {
  const Json& found = field(value, key);
  return found.is_number() ? std::optional(found.get<double>()) : std::nullopt;
}
inline int64_t integerOf(const Json& value, std::string_view key, int64_t fallback = 0) {
  const Json& found = field(value, key);
  return found.is_number() ? found.get<int64_t>() : fallback;
}

}  // namespace sweepd
