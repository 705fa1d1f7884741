#include "recipes/base/problems.hpp"

#include "recipes/base/text.hpp"

namespace sweepd {
namespace {

constexpr size_t kMaxProblems = 1000;

std::string listProblems(const std::vector<Problem>& problems) {
  Strings lines;
  for (const auto& problem : problems) lines.push_back(problem.text());
  return join(lines, "\n");
}

}  // namespace

std::string Problem::text() const {
  std::string out;
  if (where.file) {
    out = *where.file;
    if (where.line > 0) {
      out += ":" + std::to_string(where.line) + ":" + std::to_string(std::max(where.column, 1));
    }
    out += fatal ? ": error: " : ": warning: ";
  } else if (!fatal) {
    out = "warning: ";
  }
  return out + (key.empty() ? "" : key + ": ") + message;
}

void Problems::add(Problem problem) {
  if (problem.fatal) ++errors_;
  // Warnings never crowd out errors.
  const size_t limit = problem.fatal ? 2 * kMaxProblems : kMaxProblems;
  if (problems_.size() >= limit) return;
  if (seen_.insert(problem.text()).second) problems_.push_back(std::move(problem));
}

void Problems::throwIfErrors() const {
  if (errors_ == 0) return;
  std::vector<Problem> fatal;
  for (const auto& problem : problems_) {
    if (problem.fatal) fatal.push_back(problem);
  }
  throw InputError(std::move(fatal));
}

InputError::InputError(std::vector<Problem> problems)
    : std::runtime_error(listProblems(problems)), problems_(std::move(problems)) {}

}  // namespace sweepd
