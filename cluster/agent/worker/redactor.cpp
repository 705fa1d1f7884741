#include "cluster/agent/worker/redactor.hpp"

namespace sweepd::agent {

Redactor::Redactor(const Environment& secrets) {
  constexpr size_t kShortestSecret = 4;
  for (const auto& [name, value] : secrets) {
    // Output is handled line by line, so each line of a long secret counts as one.
    for (const auto& line : split(value, '\n')) {
      if (line.size() >= kShortestSecret) secrets_.push_back(line);
    }
  }
  std::ranges::sort(secrets_, std::greater(), &std::string::size);
}

std::string Redactor::feed(std::string_view bytes) {
  std::string text = finish().append(bytes);
  for (const auto& secret : secrets_) text = replaceAll(std::move(text), secret, "***");
  const size_t decided = text.size() - undecidedBytes(text);
  heldBack_ = text.substr(decided);
  text.resize(decided);
  return text;
}

size_t Redactor::undecidedBytes(std::string_view text) const {
  size_t longest = 0;
  for (const std::string_view secret : secrets_) {
    for (size_t length = std::min(secret.size() - 1, text.size()); length > longest; --length) {
      if (text.ends_with(secret.substr(0, length))) longest = length;
    }
  }
  return longest;
}

namespace {

std::string redactWhole(std::string_view text, const Environment& secrets) {
  Redactor redactor(secrets);
  const std::string clean = redactor.feed(text);
  return clean + redactor.finish();
}

std::string redactJsonValues(std::string_view json, const Environment& secrets) {
  Redactor redactor(secrets);
  std::string clean;
  for (size_t open = json.find('"'); open != std::string::npos; open = json.find('"')) {
    size_t close = open + 1;
    while (close < json.size() && json[close] != '"') close += json[close] == '\\' ? 2 : 1;
    const std::string_view text = json.substr(open + 1, close - open - 1);
    clean += json.substr(0, open + 1);
    json.remove_prefix(std::min(close + 1, json.size()));
    const size_t next = json.find_first_not_of(" \t\r\n");
    const bool isKey = next != std::string::npos && json[next] == ':';
    clean += isKey ? std::string(text) : redactor.feed(text);
    clean += redactor.finish() + '"';
  }
  return clean.append(json);
}

}  // namespace

std::string redactResult(std::string_view text, const Environment& secrets) {
  constexpr size_t kLongestChanceMatch = 11;
  if (!trim(text).starts_with('{')) return redactWhole(text, secrets);
  Environment unmistakable = secrets;
  std::erase_if(unmistakable, [](const Environment::value_type& secret) {
    return secret.second.size() <= kLongestChanceMatch;
  });
  return redactJsonValues(redactWhole(text, unmistakable), secrets);
}

}  // namespace sweepd::agent
