#include "api/body.hpp"

#include <cmath>

namespace sweepd {

Refusal refusalOf(int status, const InputError& error) {
  constexpr size_t kInDetail = 20;
  Strings causes;
  for (const auto& problem : error.problems()) {
    if (problem.fatal) {
      causes.emplace_back(truncateUtf8(
          problem.where.file ? problem.text()
                             : (problem.key.empty() ? "" : problem.key + ": ") + problem.message,
          1000));
    }
  }
  Strings shown(causes.begin(),
                causes.begin() + static_cast<ptrdiff_t>(std::min(causes.size(), kInDetail)));
  if (causes.size() > kInDetail) {
    shown.push_back("and " + std::to_string(causes.size() - kInDetail) + " more");
  }
  return {status, join(shown, "\n"), {{"errors", causes}}};
}

void readBody(const Json& body, const std::function<void(Fields&)>& read) {
  if (!body.is_object()) throw Refusal(400, "the body must be a JSON object");
  try {
    Problems problems;
    Fields fields(yaml::fromJson(body), "", problems);
    read(fields);
    fields.rejectUnknown();
    problems.throwIfErrors();
  } catch (const InputError& error) {
    throw refusalOf(400, error);
  }
}

double readPriority(Fields& fields) {
  const double priority = fields.number("priority", 0);
  if (!(std::abs(priority) <= 1e9)) {
    fields.error("priority", "must lie between -1000000000 and 1000000000");
  }
  return priority;
}

}  // namespace sweepd
