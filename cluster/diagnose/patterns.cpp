#include "cluster/diagnose/patterns.hpp"

#include <algorithm>
#include <deque>
#include <sstream>

#include "cluster/protocol/wire.hpp"

namespace sweepd {
namespace embedded {
std::string_view logPatterns();
}  // namespace embedded

namespace {

constexpr size_t kMaxLine = 4096;

bool holdsInOrder(std::string_view line, const std::vector<std::string>& pieces) {
  size_t at = 0;
  for (const auto& piece : pieces) {
    at = line.find(piece, at);
    if (at == std::string_view::npos) return false;
    at += piece.size();
  }
  return true;
}

const std::string& longestOf(const std::vector<std::string>& pieces) {
  return *std::ranges::max_element(pieces, {}, &std::string::size);
}

}  // namespace

std::string foldCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c;
  return lower;
}

Patterns::Patterns(const std::string& additions) {
  const auto addAll = [this](Use use, size_t owner, const Json& parent, const char* key) {
    for (const auto& text : parent.value(key, Json::array())) add(use, owner, text);
  };
  for (const Json& data : {additions.empty() ? Json::object() : Json::parse(additions),
                           Json::parse(embedded::logPatterns())}) {
    for (const auto& rule : data.value("signatures", Json::array())) {
      addAll(Use::Match, signatures_.size(), rule, "match");
      addAll(Use::Unless, signatures_.size(), rule, "unless");
      signatures_.push_back({rule["cause"], rule["blame"], rule.value("blame_after_ready", ""),
                             rule.value("tier", 2), rule.value("fatal", false),
                             rule.value("check", "")});
    }
    for (const auto& phase : data.value("phases", Json::array())) {
      addAll(Use::Phase, phases_.size(), phase, "match");
      phases_.push_back(phase["phase"]);
    }
    addAll(Use::Harmless, 0, data, "harmless");
    addAll(Use::Success, 0, data, "success");
    addAll(Use::Waiting, 0, data, "waiting");
  }
  compile();
}

void Patterns::add(Use use, size_t owner, const std::string& text) {
  Pattern pattern{use, owner, {}};
  std::istringstream pieces(foldCase(text));
  for (std::string piece; std::getline(pieces, piece, '*');) {
    if (!piece.empty()) pattern.pieces.push_back(piece);
  }
  if (!pattern.pieces.empty()) patterns_.push_back(std::move(pattern));
}

void Patterns::compile() {
  size_t states = 1;
  for (const auto& pattern : patterns_) {
    states += longestOf(pattern.pieces).size();
    for (const unsigned char byte : longestOf(pattern.pieces)) {
      if (column_[byte] == 0) column_[byte] = static_cast<uint8_t>(columns_++);
    }
  }
  if (states > UINT16_MAX) {
    throw std::length_error("the log patterns are too long: at most 65535 characters in all");
  }
  next_.reserve(states * columns_);
  next_.assign(columns_, 0);
  ends_.resize(1);
  for (size_t index = 0; index < patterns_.size(); ++index) {
    size_t state = 0;
    for (const unsigned char byte : longestOf(patterns_[index].pieces)) {
      const size_t edge = state * columns_ + column_[byte];
      if (next_[edge] == 0) {
        next_[edge] = static_cast<uint16_t>(ends_.size());
        ends_.emplace_back();
        next_.resize(next_.size() + columns_);
      }
      state = next_[edge];
    }
    ends_[state].push_back(static_cast<uint16_t>(index));
  }
  // Breadth first: each state inherits the missing edges and the endings of its longest proper
  // suffix.
  for (std::deque<std::pair<size_t, size_t>> queue{{0, 0}}; !queue.empty(); queue.pop_front()) {
    const auto [state, suffix] = queue.front();
    if (state != 0) {
      ends_[state].insert(ends_[state].end(), ends_[suffix].begin(), ends_[suffix].end());
    }
    for (size_t column = 0; column < columns_; ++column) {
      uint16_t& edge = next_[state * columns_ + column];
      const uint16_t inherited = state == 0 ? 0 : next_[suffix * columns_ + column];
      if (edge == 0) {
        edge = inherited;
      } else {
        queue.emplace_back(edge, inherited);
      }
    }
  }
  for (const auto& endings : ends_) hasEnds_.push_back(endings.empty() ? 0 : 1);
}

LineFacts Patterns::read(std::string_view line) const {
  std::vector<uint16_t> candidates;
  size_t state = 0;
  for (const unsigned char byte : line) {
    state = next_[state * columns_ + column_[byte]];
    if (hasEnds_[state] != 0) {
      candidates.insert(candidates.end(), ends_[state].begin(), ends_[state].end());
    }
  }
  std::ranges::sort(candidates);
  candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
  LineFacts facts;
  bool harmless = false;
  for (const uint16_t index : candidates) {
    const Pattern& pattern = patterns_[index];
    if (pattern.pieces.size() > 1 && !holdsInOrder(line, pattern.pieces)) continue;
    harmless = harmless || pattern.use == Use::Harmless;
    facts.success = facts.success || pattern.use == Use::Success;
    facts.waiting = facts.waiting || pattern.use == Use::Waiting;
    if (pattern.use == Use::Phase && facts.phase.empty()) facts.phase = phases_[pattern.owner];
    if (pattern.use == Use::Match) facts.signatures.push_back(pattern.owner);
    // A rule's exceptions were added after its matches, so they come later here too.
    if (pattern.use == Use::Unless) std::erase(facts.signatures, pattern.owner);
  }
  if (harmless) facts.signatures.clear();
  std::ranges::stable_sort(facts.signatures, {},
                           [this](size_t index) { return signatures_[index].tier; });
  return facts;
}

void LineSplitter::feed(std::string_view bytes, const Sink& sink) {
  for (const char c : bytes) {
    if (c == '\n' || c == '\r') {
      if (!line_.empty()) sink(line_);
      line_.clear();
      inEscape_ = false;
    } else if (c == '\x1b' || inEscape_) {
      inEscape_ = std::isalpha(static_cast<unsigned char>(c)) == 0;
    } else if (line_.size() < kMaxLine) {
      line_ += c;
    }
  }
}

}  // namespace sweepd
