#include "api/commands/refusal.hpp"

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

}  // namespace sweepd
