#include "recipes/changelog/changelog.hpp"

#include <regex>

#include "recipes/base/format.hpp"
#include "recipes/changelog/rewrite.hpp"
#include "recipes/yaml/fields.hpp"

namespace sweepd {
namespace {

int lineAt(std::string_view text, size_t offset) {
  return 1 + static_cast<int>(std::ranges::count(text.substr(0, offset), '\n'));
}

/// What `head` has after the history.
struct Addition {
  const std::string& head;
  const std::string& file;
  size_t start = 0;  ///< at the end of the history's last line

  [[nodiscard]] bool followsHistory() const { return start > 0; }
  [[nodiscard]] Where whereIs(size_t offset) const {
    return Where::in(file, lineAt(head, offset), 1);
  }
};

Addition findAddition(const std::string& base, const std::string& head, const std::string& file) {
  // Blank space after the last entry is no history.
  const std::string_view history =
      std::string_view(base).substr(0, base.find_last_not_of(" \n") + 1);
  Addition addition{.head = head, .file = file};
  if (history.empty()) return addition;

  const size_t kept = std::ranges::mismatch(history, head).in1 - history.begin();
  addition.start = std::min(head.find('\n', kept), head.size());
  const std::string_view restOfLine = std::string_view(head).substr(kept, addition.start - kept);
  if (kept < history.size() || !trim(restOfLine).empty()) {
    throw InputError(addition.whereIs(kept), explainRewrite(base, head));
  }
  return addition;
}

void checkCharacters(const Addition& addition, Problems& problems) {
  static const std::map<std::string, std::string> banned{{"\r", "a CR; save it with LF line ends"},
                                                         {"\t", "a tab; use spaces"},
                                                         {std::string(1, '\0'), "a NUL"},
                                                         {"\xC2\x85", "U+0085"},
                                                         {"\xE2\x80\xA8", "U+2028"},
                                                         {"\xE2\x80\xA9", "U+2029"}};
  const std::string& head = addition.head;
  for (const auto& [bytes, name] : banned) {
    const size_t at = head.find(bytes, addition.start);
    if (at != std::string::npos) {
      problems.error(addition.whereIs(at), "", "the changelog must not hold " + name);
    }
  }
  if (!head.ends_with('\n') || head.ends_with("\n\n")) {
    problems.error(addition.whereIs(head.size() - 1), "",
                   "the file must end in exactly one newline");
  }
}

void checkBlankLines(const Addition& addition, Problems& problems) {
  const std::string_view head = addition.head;
  bool followsEntry = addition.followsHistory();
  int blanks = 0;
  size_t at = followsEntry ? addition.start + 1 : 0;
  while (at < head.size()) {
    const std::string_view line = head.substr(at, head.find('\n', at) - at);
    if (line.starts_with("- ")) {
      if (followsEntry && blanks != 1) {
        problems.error(addition.whereIs(at), "", "put exactly one blank line between entries");
      }
      followsEntry = true;
    }
    // A comment above an entry belongs to it.
    if (!line.starts_with('#')) blanks = trim(line).empty() ? blanks + 1 : 0;
    at += line.size() + 1;
  }
}

void checkLink(Fields& entry, const std::string& link, std::optional<int64_t> pullRequest) {
  if (link == "XXX") return;
  static const std::regex form(R"((https://[^/\s]+/[^/\s]+/[^/\s]+/pull/)(\d+|XXX))");
  std::smatch parts;
  const bool isWellFormed = link.size() < 500 && std::regex_match(link, parts, form);
  const std::string number = pullRequest ? std::to_string(*pullRequest) : "NUMBER";
  if (isWellFormed && (!pullRequest || parts[2] == "XXX" || parts[2] == number)) return;

  const std::string start =
      isWellFormed ? parts[1].str() : "https://github.com/SemiAnalysisAI/InferenceX/pull/";
  entry.error(
      "pr-link",
      fmt::format(
          "`{}` is not this pull request's link; write `{}{}`, or `XXX` until the number is known",
          link, start, number));
}

std::vector<Scenario> readScenarioTypes(Fields& entry) {
  const Strings names = entry.texts("scenario-type");
  if (entry.has("scenario-type") && names.empty()) {
    entry.error("scenario-type", "needs at least one scenario");
  }
  std::vector<Scenario> scenarios;
  for (const auto& name : names) {
    if (const auto scenario = parseEnum<Scenario>(name)) {
      scenarios.push_back(*scenario);
      continue;
    }
    const Strings known = allNames<Scenario>();
    entry.error("scenario-type", fmt::format("`{}` is not one of {}{}", name, join(known, ", "),
                                             suggestion(name, known)));
  }
  return scenarios;
}

ChangelogEntry readEntry(Fields fields, std::optional<int64_t> pullRequest) {
  ChangelogEntry entry{.where = fields.where(),
                       .keys = fields.texts("config-keys"),
                       .description = fields.texts("description"),
                       .prLink = fields.text("pr-link"),
                       .evalsOnly = fields.flag("evals-only"),
                       .allEvals = fields.flag("all-evals"),
                       .noEvals = fields.flag("no-evals"),
                       .appendOnly = fields.flag("append-only"),
                       .retired = fields.flag("retired"),
                       .evalMinPrefillEp = fields.positive("eval-min-prefill-ep")};
  fields.texts("retired-keys");
  fields.require({"pr-link"});
  if (entry.keys.empty()) fields.error("config-keys", "needs at least one key");
  if (entry.description.empty()) fields.error("description", "needs at least one line");
  if (fields.has("pr-link")) checkLink(fields, entry.prLink, pullRequest);
  entry.scenarios = readScenarioTypes(fields);

  const bool asksForEvals = entry.evalsOnly || entry.allEvals || entry.evalMinPrefillEp;
  for (const auto* key : {"append-only", "no-evals", "retired"}) {
    if (asksForEvals && fields.flag(key)) {
      fields.error(key, "cannot stand beside `evals-only`, `all-evals` or `eval-min-prefill-ep`");
    }
  }
  fields.rejectUnknown();
  return entry;
}

}  // namespace

std::vector<ChangelogEntry> appendedEntries(const std::string& base, const std::string& head,
                                            const std::string& file,
                                            std::optional<int64_t> pullRequest) {
  if (head.size() > yaml::kMaxBytes) {
    throw InputError(Where::in(file), "the file is larger than the limit of 8 MiB");
  }
  const Addition addition = findAddition(base, head, file);

  Problems problems;
  const auto root = yaml::parse(std::string_view(head).substr(addition.start), file, problems,
                                yaml::Duplicates::Error, lineAt(head, addition.start));
  if (root && root->kind == yaml::Kind::Null) {
    throw InputError(Where::in(file), "no entry is appended, so there is nothing to plan");
  }
  checkCharacters(addition, problems);
  checkBlankLines(addition, problems);
  if (!root) problems.throwIfErrors();

  std::vector<ChangelogEntry> entries;
  const bool continuesLastEntry = addition.followsHistory() && root->where.column > 1;
  if (root->kind != yaml::Kind::List || continuesLastEntry) {
    problems.error(root->where, "",
                   "the added lines must be whole entries, each starting with `- config-keys:`; "
                   "the last entry is history");
  } else {
    for (const auto& item : root->items) {
      entries.push_back(readEntry({item, "", problems}, pullRequest));
    }
  }
  problems.throwIfErrors();
  return entries;
}

}  // namespace sweepd
