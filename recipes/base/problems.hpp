#pragma once

#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace sweepd {

/// A place in a file. Lines and columns count from 1; 0 is unknown.
struct Where {
  std::shared_ptr<const std::string> file;
  int line = 0;
  int column = 0;

  static Where in(const std::string& name, int line = 0, int column = 0) {
    return {std::make_shared<const std::string>(name), line, column};
  }
};

struct Problem {
  bool fatal = true;
  Where where;
  std::string key;
  std::string message;

  /// `file:line:column: error: key: message`, as compilers write it.
  [[nodiscard]] std::string text() const;
};

/// Gathers all that is wrong with an input, so that one pass reports everything.
class Problems {
 public:
  void error(const Where& where, const std::string& key, const std::string& message) {
    add({true, where, key, message});
  }
  void error(const std::string& message) { error({}, "", message); }
  void warn(const Where& where, const std::string& key, const std::string& message) {
    add({false, where, key, message});
  }
  void add(Problem problem);

  [[nodiscard]] const std::vector<Problem>& all() const { return problems_; }
  [[nodiscard]] size_t errors() const { return errors_; }
  void throwIfErrors() const;

 private:
  std::vector<Problem> problems_;
  std::set<std::string> seen_;
  size_t errors_ = 0;
};

/// The user's input is at fault, not sweepd.
class InputError : public std::runtime_error {
 public:
  explicit InputError(std::vector<Problem> problems);
  explicit InputError(const std::string& message) : InputError(Where{}, message) {}
  InputError(const Where& where, const std::string& message)
      : InputError(std::vector<Problem>{{true, where, "", message}}) {}

  [[nodiscard]] const std::vector<Problem>& problems() const { return problems_; }

 private:
  std::vector<Problem> problems_;
};

/// Runs `step`, and turns an InputError into entries of `problems`. True when nothing was thrown.
template <class Step>
bool collectProblems(Problems& problems, Step step) {
  try {
    step();
    return true;
  } catch (const InputError& error) {
    for (const auto& problem : error.problems()) problems.add(problem);
    return false;
  }
}

}  // namespace sweepd
