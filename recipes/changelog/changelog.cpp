#include "recipes/changelog/changelog.hpp"

#include <regex>

namespace sweepd {
namespace {

int lineAt(std::string_view text, size_t offset) {
  return 1 + static_cast<int>(std::ranges::count(text.substr(0, offset), '\n'));
}

struct Block {
  std::string body;  ///< without the link, which may be corrected later
  std::string link;
};

std::vector<Block> entryBlocks(const std::string& text) {
  std::vector<Block> blocks;
  for (const auto& line : split(text, '\n')) {
    if (line.starts_with("- ")) blocks.emplace_back();
    if (blocks.empty() || trim(line).empty()) continue;
    if (trim(line).starts_with("pr-link:")) {
      blocks.back().link = trim(trim(line).substr(8));
    } else {
      blocks.back().body.append(trim(line)).push_back('\n');
    }
  }
  return blocks;
}

std::string explainRewrite(const std::string& base, const std::string& head) {
  if (contains(head, '\r') && !contains(base, '\r')) {
    return "the file now has CR line ends, which rewrites every line; save it with LF";
  }
  if (head.starts_with("\xEF\xBB\xBF") && !base.starts_with("\xEF\xBB\xBF")) {
    return "the file gained a byte order mark; save it without one";
  }
  const auto before = entryBlocks(base);
  const auto after = entryBlocks(head);
  std::multiset<std::string> bodies;
  std::set<std::string> links;
  for (const auto& block : after) {
    bodies.insert(block.body);
    links.insert(block.link);
  }
  Strings dropped;
  bool relinked = false;
  bool allKept = true;
  for (size_t i = 0; i < before.size(); ++i) {
    const bool kept = !bodies.extract(before[i].body).empty();
    allKept = allKept && kept;
    if (!kept && !links.contains(before[i].link) && dropped.size() < 5) {
      dropped.push_back(before[i].link);
    }
    relinked = relinked || (i < after.size() && after[i].body == before[i].body &&
                            after[i].link != before[i].link);
  }
  if (!dropped.empty()) {
    return "the entry of " + join(dropped, ", ") +
           " is missing; a rebase may have dropped it. The changelog is append-only: restore the "
           "base's file and "
           "append your entry after it";
  }
  if (relinked && after.size() == before.size()) {
    return "only `pr-link` corrections were found, so there is nothing to plan";
  }
  if (relinked) {
    return "a `pr-link` correction cannot be mixed with new entries; make it in a pull request of "
           "its own";
  }
  if (allKept && !before.empty() && after.size() > before.size() &&
      after.back().body == before.back().body) {
    return "an entry is inserted here, but the changelog is append-only; move it to the end of the "
           "file";
  }
  return "history is changed here, but the changelog is append-only; restore the base's bytes and "
         "append your entry at "
         "the end";
}

void checkAddedBytes(const std::string& head, size_t start, const std::string& file,
                     Problems& problems) {
  const auto report = [&](size_t at, const std::string& message) {
    problems.error(Where::in(file, lineAt(head, at), 1), "", message);
  };
  static const std::map<std::string, std::string> banned{{"\r", "a CR; save it with LF line ends"},
                                                         {"\t", "a tab; use spaces"},
                                                         {std::string(1, '\0'), "a NUL"},
                                                         {"\xC2\x85", "U+0085"},
                                                         {"\xE2\x80\xA8", "U+2028"},
                                                         {"\xE2\x80\xA9", "U+2029"}};
  for (const auto& [bytes, name] : banned) {
    if (const size_t at = head.find(bytes, start); at != std::string::npos) {
      report(at, "the changelog must not hold " + name);
    }
  }
  if (!head.ends_with('\n') || head.ends_with("\n\n")) {
    report(head.size() - 1, "the file must end in exactly one newline");
  }
  bool afterEntry = start > 0;
  int blanks = 0;
  for (size_t at = start + (afterEntry ? 1 : 0); at < head.size();) {
    const std::string_view line = std::string_view(head).substr(at, head.find('\n', at) - at);
    if (line.starts_with("- ") && std::exchange(afterEntry, true) && blanks != 1) {
      report(at, "put exactly one blank line between entries");
    }
    // A comment above an entry belongs to it.
    if (!line.starts_with('#')) blanks = trim(line).empty() ? blanks + 1 : 0;
    at += line.size() + 1;
  }
}

void checkLink(Fields& entry, const std::string& link, int64_t pullRequest) {
  static const std::regex form(R"((https://[^/\s]+/[^/\s]+/[^/\s]+/pull/)(\d+|XXX))");
  std::smatch parts;
  const bool formed = link.size() < 500 && std::regex_match(link, parts, form);
  const std::string number = pullRequest > 0 ? std::to_string(pullRequest) : "NUMBER";
  if (link == "XXX" || (formed && (parts[2] == "XXX" || pullRequest == 0 || parts[2] == number))) {
    return;
  }
  const std::string right =
      (formed ? parts[1].str() : "https://github.com/SemiAnalysisAI/InferenceX/pull/") + number;
  entry.error("pr-link", "`" + link + "` is not this pull request's link; write `" + right +
                             "`, or `XXX` until the number is known");
}

ChangelogEntry readEntry(Fields fields, int64_t pullRequest) {
  ChangelogEntry entry{fields.where(),
                       fields.texts("config-keys"),
                       fields.texts("description"),
                       fields.text("pr-link"),
                       fields.flag("evals-only"),
                       fields.flag("all-evals"),
                       fields.flag("no-evals"),
                       fields.flag("append-only"),
                       fields.flag("retired"),
                       fields.integer("eval-min-prefill-ep", 0),
                       fields.texts("scenario-type")};
  fields.texts("retired-keys");
  fields.require({"pr-link"});
  if (entry.keys.empty()) fields.error("config-keys", "needs at least one key");
  if (entry.description.empty()) fields.error("description", "needs at least one line");
  if (fields.has("pr-link")) checkLink(fields, entry.prLink, pullRequest);
  const Strings scenarios{"fixed-seq-len", "agentic-coding", "video-generation"};
  if (fields.has("scenario-type") && entry.scenarios.empty()) {
    fields.error("scenario-type", "needs at least one scenario");
  }
  for (const auto& name : entry.scenarios) {
    if (!contains(scenarios, name)) {
      fields.error("scenario-type", "`" + name + "` is not one of " + join(scenarios, ", ") +
                                        suggestion(name, scenarios));
    }
  }
  if (entry.evalsOnly || entry.allEvals || entry.evalMinPrefillEp > 0) {
    for (const auto* key : {"append-only", "no-evals", "retired"}) {
      if (fields.flag(key)) {
        fields.error(key, "cannot stand beside `evals-only`, `all-evals` or `eval-min-prefill-ep`");
      }
    }
  }
  fields.rejectUnknown();
  return entry;
}

}  // namespace

std::vector<ChangelogEntry> appendedEntries(const std::string& base, const std::string& head,
                                            const std::string& file, int64_t pullRequest) {
  if (head.size() > yaml::kMaxBytes) {
    throw InputError(Where::in(file), "the file is larger than the limit of 8 MiB");
  }
  // Blank space after the last entry is no history.
  const std::string_view history =
      std::string_view(base).substr(0, base.find_last_not_of(" \n") + 1);
  const size_t kept = std::ranges::mismatch(history, head).in1 - history.begin();
  const size_t start = history.empty() ? 0 : std::min(head.find('\n', kept), head.size());
  if (kept < history.size() || !trim(std::string_view(head).substr(kept, start - kept)).empty()) {
    throw InputError(Where::in(file, lineAt(head, kept), 1), explainRewrite(base, head));
  }
  const std::string_view added = std::string_view(head).substr(start);
  Problems problems;
  const auto root =
      yaml::parse(added, file, problems, yaml::Duplicates::Error, lineAt(head, start));
  if (root && root->kind == yaml::Kind::Null) {
    throw InputError(Where::in(file), "no entry is appended, so there is nothing to plan");
  }
  checkAddedBytes(head, start, file, problems);
  std::vector<ChangelogEntry> entries;
  if (root && (root->kind != yaml::Kind::List || (start > 0 && root->where.column > 1))) {
    problems.error(root->where, "",
                   "the added lines must be whole entries, each starting with `- config-keys:`; "
                   "the last entry is history");
  } else if (root) {
    for (const auto& item : root->items) {
      entries.push_back(readEntry({item, "", problems}, pullRequest));
    }
  }
  problems.throwIfErrors();
  return entries;
}

}  // namespace sweepd
