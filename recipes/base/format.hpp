#pragma once

#include <fmt/format.h>

#include "recipes/base/id.hpp"
#include "recipes/base/names.hpp"

// Lets fmt::format take ids and named enums.

template <class Thing>
struct fmt::formatter<sweepd::Id<Thing>> : formatter<int64_t> {
  auto format(sweepd::Id<Thing> id, format_context& context) const {
    return formatter<int64_t>::format(id.number(), context);
  }
};

template <sweepd::NamedEnum Enum>
struct fmt::formatter<Enum> : formatter<string_view> {
  auto format(Enum value, format_context& context) const {
    return formatter<string_view>::format(sweepd::nameOf(value), context);
  }
};
