#include "recipes/review/grouping.hpp"

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

/// Its message without the names, paths and numbers in it.
std::string kindOfProblem(const Problem& problem) {
  const Strings parts = split(problem.message, '`');
  Strings kept;
  for (size_t i = 0; i < parts.size(); i += 2) append(kept, words(parts[i]));
  std::erase_if(kept, [](const std::string& word) {
    return word.find_first_of("/0123456789") != std::string::npos;
  });
  // What follows a colon is detail, such as the shape of a repeated point.
  const std::string text = join(kept, " ");
  return text.substr(0, text.find(": "));
}

}  // namespace

Strings groupedLines(const std::vector<Problem>& problems, size_t mostOfKind) {
  std::vector<std::vector<const Problem*>> groups;
  std::map<std::pair<bool, std::string>, size_t> groupOfKind;
  for (const auto& problem : problems) {
    const auto [entry, isNew] =
        groupOfKind.try_emplace({problem.fatal, kindOfProblem(problem)}, groups.size());
    if (isNew) groups.emplace_back();
    groups[entry->second].push_back(&problem);
  }
  std::ranges::stable_partition(groups, [](const auto& group) { return group.front()->fatal; });

  Strings lines;
  for (const auto& group : groups) {
    // To count one would take as long a line as to show it.
    const size_t shown = group.size() - 1 <= mostOfKind ? group.size() : mostOfKind;
    for (size_t i = 0; i < shown; ++i) lines.push_back(group[i]->text());
    if (shown < group.size()) {
      lines.push_back(
          fmt::format("  and {} more of this kind; --all lists them", group.size() - shown));
    }
  }
  return lines;
}

}  // namespace sweepd
