#include "recipes/yaml/text_checks.hpp"

#include "recipes/base/format.hpp"
#include "recipes/yaml/yaml.hpp"

namespace sweepd::yaml {
namespace {

/// Far above the real limit, since brackets inside quotes and comments count too.
constexpr size_t kMaxOpenBrackets = 5000;

/// yaml-cpp reads a whole run of brackets before it reports the first.
void refuseRunawayBrackets(const std::string& text, const Where& file) {
  size_t depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if ((text[i] == ']' || text[i] == '}') && depth > 0) --depth;
    if (text[i] == '[' || text[i] == '{') ++depth;
    if (depth > kMaxOpenBrackets) throw nestedTooDeep(locate(text, i, file));
  }
}

size_t nodesAnnouncedBy(char character, char next) {
  const bool endsToken = next == ' ' || next == '\n';
  if (character == ':' && endsToken) return 2;
  if (character == '-' && endsToken) return 1;
  return character == ',' ? 1 : 0;
}

void refuseRunawayValues(const std::string& text, const Where& file) {
  size_t nodes = 0;
  for (size_t i = 0; i + 1 < text.size(); ++i) {
    nodes += nodesAnnouncedBy(text[i], text[i + 1]);
    if (nodes > kMaxNodes) {
      throw InputError(locate(text, i, file),
                       fmt::format("this passes the limit of {} nodes", kMaxNodes));
    }
  }
}

/// The place of the closing quote; nothing when the line has none.
std::optional<size_t> findClosingQuote(const std::string& text, size_t opening) {
  const char quote = text[opening];
  for (size_t i = opening + 1; i < text.size() && text[i] != '\n'; ++i) {
    if (text[i] == quote) return i;
    const bool escapesNext = quote == '"' && text[i] == '\\';
    if (escapesNext) ++i;
  }
  return std::nullopt;
}

}  // namespace

Where locate(const std::string& text, size_t offset, const Where& file) {
  const std::string_view before = std::string_view(text).substr(0, offset);
  return {.file = file.file,
          .line = file.line + static_cast<int>(std::ranges::count(before, '\n')),
          .column = static_cast<int>(before.size() - before.rfind('\n'))};
}

InputError nestedTooDeep(const Where& where) {
  return {where, fmt::format("nested deeper than the limit of {} levels", kMaxDepth)};
}

void refuseRunawayText(const std::string& text, const Where& file) {
  refuseRunawayBrackets(text, file);
  refuseRunawayValues(text, file);
}

void refuseEditingMistakes(const std::string& text, const Where& file, int failedLine) {
  Where where = file;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("<<<<<<< ")) {
      throw InputError(where, "a merge conflict is not resolved here");
    }
    if (line.starts_with("```")) {
      throw InputError(where, "this is a Markdown code fence; remove it");
    }

    const bool isNearFailure = std::abs(where.line - failedLine) <= 1;
    const std::string_view afterSpaces =
        line.substr(std::min(line.find_first_not_of(' '), line.size()));
    if (isNearFailure && afterSpaces.starts_with('\t')) {
      throw InputError(where, "this line is indented with a tab; use spaces");
    }
    if (isNearFailure && afterSpaces.starts_with("\xC2\xA0")) {
      throw InputError(where, "this line is indented with a no-break space; use plain spaces");
    }
    ++where.line;
  }
}

std::optional<size_t> findOpenQuote(const std::string& text, size_t offset) {
  const size_t lineStart = offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
  for (size_t i = lineStart; i < text.size(); ++i) {
    const bool startsToken = i == 0 || contains(std::string_view(" \n[{,"), text[i - 1]);
    if (!startsToken) continue;
    if (text[i] == '#') {
      i = std::min(text.find('\n', i), text.size());
    } else if (text[i] == '"' || text[i] == '\'') {
      const auto closing = findClosingQuote(text, i);
      if (!closing) return i;
      i = *closing;
    }
  }
  return std::nullopt;
}

}  // namespace sweepd::yaml
