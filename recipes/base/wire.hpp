#pragma once

#include <optional>

#include "recipes/base/id.hpp"
#include "recipes/base/json.hpp"
#include "recipes/base/names.hpp"
#include "recipes/base/time.hpp"

/// The JSON that sweepd writes for itself: in the database, the attempt folder and pipes.
///
/// A struct takes part through `static void fields(auto& self, auto&& field)`, which shows each
/// member under its key. Missing keys keep their defaults and unknown ones are ignored, so that a
/// daemon and an agent of different releases understand each other.
namespace sweepd::wire {

template <class Type>
concept Described = requires(Type value, void (*field)()) { Type::fields(value, field); };

template <class Type>
Json encode(const Type& value) {
  return value;
}
inline Json encode(Duration duration) { return duration.count(); }
inline Json encode(Time time) { return time.time_since_epoch().count(); }

/// What stands for an absent value: "" for text, 0 for a number, and otherwise null.
template <class Type>
Json none() {
  if constexpr (NamedEnum<Type> || std::is_same_v<Type, std::string>) {
    return "";
  } else if constexpr (std::is_trivially_copyable_v<Type> && !Described<Type>) {
    return 0;
  } else {
    return nullptr;
  }
}

template <class Type>
Json encode(const std::optional<Type>& value) {
  return value ? encode(*value) : none<Type>();
}

template <class Type>
void decode(const Json& json, Type& value) {
  json.get_to(value);
}
inline void decode(const Json& json, Json& value) { value = json; }
inline void decode(const Json& json, Duration& duration) {
  duration = Duration(json.get<int64_t>());
}
inline void decode(const Json& json, Time& time) { time = Time(Duration(json.get<int64_t>())); }

template <class Type>
void decode(const Json& json, std::optional<Type>& value) {
  value.reset();
  if (json.is_null() || json == none<Type>()) return;
  Type present{};
  decode(json, present);
  value = std::move(present);
}

/// Leaves `value` as it is when the object lacks the key.
template <class Type>
void decodeMember(const Json& object, const char* key, Type& value) {
  if (!object.is_object()) throw std::invalid_argument("a JSON object was expected");
  const auto member = object.find(key);
  if (member != object.end()) decode(*member, value);
}

/// Throws for a name that the enum lacks, unless it has an `Unknown` to stand for those.
template <NamedEnum Enum>
Enum decodeName(const std::string& name) {
  if (const auto value = parseEnum<Enum>(name)) return *value;
  if constexpr (requires { Enum::Unknown; }) return Enum::Unknown;
  throw std::invalid_argument("`" + name + "` is no name that this release knows");
}

/// One line of JSON.
inline std::string toLine(const Json& value) { return dump(value) + "\n"; }

/// Nothing for a torn or foreign text.
template <class Type>
std::optional<Type> parse(std::string_view text) {
  try {
    return Json::parse(text).get<Type>();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace sweepd::wire

template <sweepd::wire::Described Type>
struct nlohmann::adl_serializer<Type> {
  static void to_json(sweepd::Json& json, const Type& value) {
    json = sweepd::Json::object();
    Type::fields(value, [&](const char* key, const auto& member) {
      json[key] = sweepd::wire::encode(member);
    });
  }
  static void from_json(const sweepd::Json& json, Type& value) {
    Type::fields(value, [&](const char* key, auto& member) {
      sweepd::wire::decodeMember(json, key, member);
    });
  }
};

template <sweepd::NamedEnum Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(sweepd::Json& json, Enum value) { json = sweepd::nameOf(value); }
  static void from_json(const sweepd::Json& json, Enum& value) {
    value = sweepd::wire::decodeName<Enum>(json.get<std::string>());
  }
};

template <class Thing>
struct nlohmann::adl_serializer<sweepd::Id<Thing>> {
  static void to_json(sweepd::Json& json, sweepd::Id<Thing> id) { json = id.number(); }
  static void from_json(const sweepd::Json& json, sweepd::Id<Thing>& id) {
    id = sweepd::Id<Thing>(json.get<int64_t>());
  }
};
