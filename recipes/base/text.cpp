#include "recipes/base/text.hpp"

#include <fnmatch.h>

#include <algorithm>

#include <charconv>

#include <numeric>
#include <sstream>
#include <utility>

namespace sweepd {
namespace {

size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t best =
          std::min({row[j] + 1, row[j + 1] + 1, diagonal + (letter == b[j] ? 0 : 1)});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

}  // namespace

Strings split(std::string_view text, char separator) {
  Strings parts;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

Strings words(std::string_view text) {
  std::istringstream stream{std::string(text)};
  Strings found;
  for (std::string word; stream >> word;) found.push_back(word);
  return found;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) text.append(i > 0 ? separator : "").append(parts[i]);
  return text;
}

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  // By hand, since every byte of every log passes here, and tolower consults the locale.
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c;
  return lower;
}

std::string replaceAll(std::string text, std::string_view from, std::string_view to) {
  size_t at = text.find(from);
  if (at == std::string::npos) return text;
  std::string replaced;
  size_t done = 0;
  for (; at != std::string::npos; at = text.find(from, done)) {
    replaced.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  return replaced.append(text, done);
}

std::string_view truncateUtf8(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && (static_cast<unsigned char>(text[bytes]) & 0xC0U) == 0x80U) --bytes;
  return text.substr(0, bytes);
}

std::optional<int64_t> parseInteger(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

bool isVariableName(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text,
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

bool globMatch(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), FNM_NOESCAPE) == 0;
}

std::string suggestion(std::string_view wrong, const Strings& candidates) {
  if (wrong.size() > 200) return "";
  size_t best = std::max<size_t>(2, wrong.size() / 3) + 1;
  std::string nearest;
  for (const auto& candidate : candidates) {
    const size_t distance = editDistance(lowercase(wrong), lowercase(candidate));
    if (distance < best) {
      best = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : "; did you mean `" + nearest + "`?";
}

int64_t leadingInteger(std::string_view text) {
  return std::strtoll(std::string(text).c_str(), nullptr, 10);
}

std::string replaceUnless(std::string text, std::string_view punctuation, char replacement) {
  for (char& c : text) {
    const bool isKept =
        std::isalnum(static_cast<unsigned char>(c)) != 0 || contains(punctuation, c);
    if (!isKept) c = replacement;
  }
  return text;
}

std::string variableName(std::string_view name) {
  std::string variable = replaceUnless(std::string(name), "", '_');
  for (char& c : variable) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return variable;
}

bool isPlainName(const std::string& text) {
  return !text.empty() && replaceUnless(text, "-.", '_') == text;
}

}  // namespace sweepd
