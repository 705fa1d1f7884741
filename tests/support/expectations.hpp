#pragma once

#include <gmock/gmock.h>

#include "cluster/process/files.hpp"
#include "tests/support/memory_tree.hpp"

namespace sweepd {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

inline std::string testData(const std::string& name) {
  return readFile(SWEEPD_TEST_DATA "/" + name).value_or("");
}

inline std::string allText(const Problems& problems) {
  std::string text;
  for (const auto& problem : problems.all()) text += problem.text() + "\n";
  return text;
}

/// What the step's InputError says; empty when it throws none.
inline std::string errorOf(const std::function<void()>& step) {
  Problems problems;
  collectProblems(problems, step);
  return allText(problems);
}

}  // namespace sweepd
