#include "api/routes/exchange.hpp"

namespace sweepd {
namespace {

constexpr int64_t kDefaultLimit = 100;
constexpr int64_t kHighestLimit = 1000;
/// Two of them can be added without overflow.
constexpr int64_t kLargestNumber = INT64_MAX / 2;
constexpr size_t kMaxEchoedBytes = 100;

}  // namespace

int64_t Exchange::idNumber() const {
  const std::string& argument = arguments.at(0);
  if (const auto value = parseInteger(argument)) return *value;
  throw Refusal(Status::NotFound,
                fmt::format("`{}` is not an id", truncateUtf8(argument, kMaxEchoedBytes)));
}

Json Exchange::body() const {
  try {
    return trim(request.body).empty() ? Json::object() : parseJson(request.body);
  } catch (const InputError& error) {
    throw Refusal::of(Status::BadRequest, error);
  }
}

std::optional<std::string> Exchange::text(const std::string& name) const {
  return unlessEmpty(http::valueOf(request.query, name));
}

std::optional<std::string> Exchange::choice(const std::string& name, const Strings& allowed) const {
  auto value = text(name);
  if (value && !contains(allowed, *value)) {
    throw Refusal(Status::BadRequest, "`" + name + "` must be one of " + join(allowed, ", "));
  }
  return value;
}

std::optional<int64_t> Exchange::number(const std::string& name, int64_t least,
                                        std::optional<int64_t> most) const {
  const auto written = text(name);
  if (!written) return std::nullopt;
  const auto value = parseInteger(*written);
  if (value && *value >= least && *value <= most.value_or(kLargestNumber)) return value;
  const std::string end = most ? fmt::format("to {}", *most) : "up";
  throw Refusal(Status::BadRequest,
                fmt::format("`{}` must be a whole number from {} {}", name, least, end));
}

bool Exchange::flag(const std::string& name) const {
  const auto value = choice(name, {"true", "false", "1", "0"});
  return request.query.contains(name) && value != "false" && value != "0";
}

int64_t Exchange::limit() const {
  return number("limit", 1, kHighestLimit).value_or(kDefaultLimit);
}

store::Page Exchange::page() const {
  const auto cursor = number("cursor");
  return {.after = cursor == 0 ? std::nullopt : cursor, .limit = limit() + 1};
}

}  // namespace sweepd
