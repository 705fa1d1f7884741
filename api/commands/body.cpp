#include "api/commands/body.hpp"

#include <cmath>

#include "api/commands/refusal.hpp"

namespace sweepd {

void readBody(const Json& body, const std::function<void(Fields&)>& read) {
  if (!body.is_object()) throw Refusal(Status::BadRequest, "the body must be a JSON object");
  try {
    Problems problems;
    Fields fields(yaml::fromJson(body), "", problems);
    read(fields);
    fields.rejectUnknown();
    problems.throwIfErrors();
  } catch (const InputError& error) {
    throw Refusal::of(Status::BadRequest, error);
  }
}

double readPriority(Fields& fields) {
  constexpr double kHighest = 1e9;
  const double priority = fields.number("priority", 0);
  if (std::isnan(priority) || std::abs(priority) > kHighest) {
    fields.error("priority", "must lie between -1000000000 and 1000000000");
  }
  return priority;
}

}  // namespace sweepd
