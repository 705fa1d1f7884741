#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "recipes/base/check.hpp"

/// An enum whose values are stored or shown has a function `namesOf(Enum)` beside it. That gives a
/// table with a `value` and a `name` in each row, so renaming an enumerator changes no format.
namespace sweepd {

template <class Enum>
struct Named {
  Enum value;
  std::string_view name;
};

template <class Enum>
concept NamedEnum = std::is_enum_v<Enum> && requires(Enum value) { namesOf(value); };

template <NamedEnum Enum>
std::string nameOf(Enum value) {
  for (const auto& row : namesOf(value)) {
    if (row.value == value) return std::string(row.name);
  }
  throw BrokenInvariant("sweepd has a fault: an enumerator has no name");
}

template <NamedEnum Enum>
std::optional<Enum> parseEnum(std::string_view name) {
  for (const auto& row : namesOf(Enum{})) {
    if (row.name == name) return row.value;
  }
  return std::nullopt;
}

template <NamedEnum Enum>
std::vector<Enum> allValues() {
  std::vector<Enum> values;
  for (const auto& row : namesOf(Enum{})) values.push_back(row.value);
  return values;
}

template <NamedEnum Enum>
std::vector<std::string> allNames() {
  std::vector<std::string> names;
  for (const auto& row : namesOf(Enum{})) names.emplace_back(row.name);
  return names;
}

}  // namespace sweepd
