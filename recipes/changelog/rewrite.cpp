#include "recipes/changelog/rewrite.hpp"

#include <set>

#include "recipes/base/text.hpp"

namespace sweepd {
namespace {

constexpr size_t kMostNamedLinks = 5;

struct EntryText {
  std::string body;  ///< without the link, which may be corrected later
  std::string link;
};

using EntryTexts = std::vector<EntryText>;

EntryTexts splitEntries(const std::string& changelog) {
  constexpr std::string_view kLinkKey = "pr-link:";
  EntryTexts entries;
  for (const auto& line : split(changelog, '\n')) {
    if (line.starts_with("- ")) entries.emplace_back();
    const std::string_view text = trim(line);
    if (entries.empty() || text.empty()) continue;
    if (text.starts_with(kLinkKey)) {
      entries.back().link = trim(text.substr(kLinkKey.size()));
    } else {
      entries.back().body += std::string(text) + "\n";
    }
  }
  return entries;
}

EntryTexts changedOrDropped(const EntryTexts& before, const EntryTexts& after) {
  std::multiset<std::string> bodies;
  for (const auto& entry : after) bodies.insert(entry.body);
  EntryTexts missing;
  for (const auto& entry : before) {
    if (bodies.extract(entry.body).empty()) missing.push_back(entry);
  }
  return missing;
}

Strings linksMissingFrom(const EntryTexts& after, const EntryTexts& entries) {
  std::set<std::string> kept;
  for (const auto& entry : after) kept.insert(entry.link);
  Strings links;
  for (const auto& entry : entries) {
    if (!kept.contains(entry.link) && links.size() < kMostNamedLinks) links.push_back(entry.link);
  }
  return links;
}

bool anyLinkCorrected(const EntryTexts& before, const EntryTexts& after) {
  for (size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    if (after[i].body == before[i].body && after[i].link != before[i].link) return true;
  }
  return false;
}

}  // namespace

std::string explainRewrite(const std::string& base, const std::string& head) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (contains(head, '\r') && !contains(base, '\r')) {
    return "the file now has CR line ends, which rewrites every line; save it with LF";
  }
  if (head.starts_with(kByteOrderMark) && !base.starts_with(kByteOrderMark)) {
    return "the file gained a byte order mark; save it without one";
  }

  const EntryTexts before = splitEntries(base);
  const EntryTexts after = splitEntries(head);
  const EntryTexts missing = changedOrDropped(before, after);
  const Strings dropped = linksMissingFrom(after, missing);
  if (!dropped.empty()) {
    return "the entry of " + join(dropped, ", ") +
           " is missing; a rebase may have dropped it. The changelog is append-only: restore the "
           "base's file and append your entry after it";
  }
  if (anyLinkCorrected(before, after)) {
    if (after.size() == before.size()) {
      return "only `pr-link` corrections were found, so there is nothing to plan";
    }
    return "a `pr-link` correction cannot be mixed with new entries; make it in a pull request of "
           "its own";
  }
  const bool onlyGrew = missing.empty() && !before.empty() && after.size() > before.size();
  if (onlyGrew && after.back().body == before.back().body) {
    return "an entry is inserted here, but the changelog is append-only; move it to the end of the "
           "file";
  }
  return "history is changed here, but the changelog is append-only; restore the base's bytes and "
         "append your entry at the end";
}

}  // namespace sweepd
