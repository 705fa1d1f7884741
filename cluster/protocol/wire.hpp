#pragma once

#include <nlohmann/json.hpp>
#include <optional>

namespace sweepd {

using Json = nlohmann::ordered_json;

}  // namespace sweepd

// Missing members keep their defaults and unknown ones are ignored, so that a daemon and an agent
// of different releases understand each other. nlohmann's own macro does this only for its
// unordered type.
#define SWEEPD_WIRE_TO(member) json[#member] = value.member;
#define SWEEPD_WIRE_FROM(member) \
  if (const auto found = json.find(#member); found != json.end()) found->get_to(value.member);
#define SWEEPD_WIRE(Type, ...)                                               \
  inline void to_json(Json& json, const Type& value) {                       \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SWEEPD_WIRE_TO, __VA_ARGS__))   \
  }                                                                          \
  inline void from_json(const Json& json, Type& value) {                     \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SWEEPD_WIRE_FROM, __VA_ARGS__)) \
  }

namespace sweepd {

/// One line of JSON. Text from logs may be invalid UTF-8, which is replaced.
inline std::string toWire(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// Nothing for a torn or foreign text.
template <class Type>
std::optional<Type> fromWire(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    return json.is_object() ? std::optional(json.get<Type>()) : std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace sweepd
