#include "api/chatops/conversation/markdown.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "recipes/base/format.hpp"

namespace sweepd::markdown {
namespace {

constexpr size_t kMaxBullets = 8;

struct HtmlBlock {
  std::string_view opener;
  std::string_view closer;
};

constexpr auto kHtmlBlocks = std::to_array<HtmlBlock>({{"<!--", "-->"},
                                                       {"<pre>", "</pre>"},
                                                       {"<code>", "</code>"},
                                                       {"<blockquote", "</blockquote>"}});

/// The run of backticks or tildes with which the line opens a code block.
std::optional<std::string> fenceOpenedBy(std::string_view text) {
  // A fence may open inside a list item.
  const std::string_view item =
      text.substr(std::min(text.size(), text.find_first_not_of("-*+0123456789. ")));
  if (!item.starts_with("```") && !item.starts_with("~~~")) return std::nullopt;
  const size_t length = std::min(item.size(), item.find_first_not_of(item.front()));
  const bool isCodeSpan = item.front() == '`' && item.find('`', length) != std::string::npos;
  return isCodeSpan ? std::nullopt : std::optional(std::string(item.substr(0, length)));
}

/// The closer of the HTML block that the line leaves open.
std::optional<std::string_view> htmlOpenedBy(const std::string& line) {
  const std::string lower = lowercase(line);
  for (const auto& block : kHtmlBlocks) {
    const size_t start = lower.rfind(block.opener);
    if (start != std::string::npos && lower.find(block.closer, start) == std::string::npos) {
      return block.closer;
    }
  }
  return std::nullopt;
}

/// Follows Markdown's blocks line by line.
class BlockReader {
 public:
  bool isProse(const std::string& line) {
    const std::string_view text = trim(line);
    const bool mayBeIndentedCode = allowsIndentedCode_;
    allowsIndentedCode_ = text.empty();
    if (fence_) {
      if (text.starts_with(*fence_) &&
          text.find_first_not_of(fence_->front()) == std::string::npos) {
        fence_.reset();
      }
      return false;
    }
    if (htmlCloser_) {
      if (mentions(lowercase(line), *htmlCloser_)) htmlCloser_.reset();
      return false;
    }
    if (mayBeIndentedCode && (line.starts_with("    ") || line.starts_with('\t'))) {
      allowsIndentedCode_ = true;
      return false;
    }
    fence_ = fenceOpenedBy(text);
    if (!fence_) htmlCloser_ = htmlOpenedBy(line);
    return !fence_ && !htmlCloser_;
  }

 private:
  std::optional<std::string> fence_;
  std::optional<std::string_view> htmlCloser_;
  /// It cannot interrupt a paragraph.
  bool allowsIndentedCode_ = true;
};

std::string harmlessFormOf(char c) {
  switch (c) {
    case '`':
      return "'";
    case '@':
      return "@\u200b";
    case '<':
      return "‹";
    case '>':
      return "›";
    case '|':
      return "¦";
    default:
      return {static_cast<unsigned char>(c) < ' ' ? ' ' : c};
  }
}

}  // namespace

Strings proseLines(std::string_view text) {
  const std::string unified = replaceAll(replaceAll(std::string(text), "\r\n", "\n"), "\r", "\n");
  Strings prose;
  BlockReader reader;
  for (size_t start = 0; start <= unified.size();) {
    const size_t end = std::min(unified.size(), unified.find('\n', start));
    std::string line = unified.substr(start, end - start);
    if (reader.isProse(line)) prose.push_back(std::move(line));
    start = end + 1;
  }
  return prose;
}

std::string code(std::string_view text, size_t maxBytes) {
  const std::string_view trimmed = trim(text);
  std::string span;
  for (const char c : truncateUtf8(trimmed, maxBytes)) span += harmlessFormOf(c);
  if (span.empty()) span = " ";
  if (trimmed.size() > maxBytes) span += "…";
  return "`" + span + "`";
}

std::string bullets(const Strings& items) {
  std::string text;
  for (size_t i = 0; i < std::min(items.size(), kMaxBullets); ++i) text += "\n- " + items[i];
  if (items.size() > kMaxBullets) {
    text += fmt::format("\n- and {} more", items.size() - kMaxBullets);
  }
  return text;
}

}  // namespace sweepd::markdown
