#include "api/commands/refusal.hpp"

#include "store/model/attempt.hpp"

namespace sweepd {
namespace {

constexpr size_t kErrorsInMessage = 20;
constexpr size_t kMaxErrorBytes = 1000;

std::string describeError(const Problem& problem) {
  if (problem.where.file) return problem.text();
  return problem.key.empty() ? problem.message : problem.key + ": " + problem.message;
}

}  // namespace

Refusal Refusal::of(Status status, const InputError& error) {
  Strings errors;
  for (const auto& problem : error.problems()) {
    if (problem.fatal) errors.emplace_back(truncateUtf8(describeError(problem), kMaxErrorBytes));
  }
  Strings shown = errors;
  if (shown.size() > kErrorsInMessage) {
    shown.resize(kErrorsInMessage);
    shown.push_back(fmt::format("and {} more", errors.size() - kErrorsInMessage));
  }
  return {status, join(shown, "\n"), {.errors = std::move(errors)}};
}

Refusal notFound(Database& db, const std::string& noun, int64_t number) {
  std::string message = fmt::format("there is no {} {}", noun, number);
  Refusal::Details details;
  const auto mention = [&](const std::string& other, const std::string& rest) {
    message += fmt::format("{} there is {} {}{}", details.sameNumber.empty() ? ", but" : ", and",
                           other, number, rest);
    details.sameNumber.push_back(other);
  };
  if (contains(Strings{"sweep", "point", "attempt"}, noun)) {
    if (db.find(SweepId(number))) mention("sweep", "");
    const auto point = db.find(PointId(number));
    if (point && db.find(point->sweep)) mention("point", fmt::format(" in sweep {}", point->sweep));
    if (db.find(AttemptId(number))) mention("attempt", "");
  }
  return {Status::NotFound, message, details};
}

}  // namespace sweepd
