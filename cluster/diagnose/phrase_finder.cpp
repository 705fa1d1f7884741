#include "cluster/diagnose/phrase_finder.hpp"

#include <algorithm>
#include <deque>
#include <stdexcept>

namespace sweepd {

PhraseFinder::PhraseFinder(const Strings& phrases) {
  size_t maxStates = 1;
  for (const auto& phrase : phrases) maxStates += phrase.size();
  if (maxStates > UINT16_MAX) {
    throw std::length_error("the log patterns are too long: at most 65535 characters in all");
  }
  assignColumns(phrases);
  nextState_.reserve(maxStates * columns_);
  nextState_.assign(columns_, 0);
  phrasesEndingAt_.resize(1);
  for (size_t i = 0; i < phrases.size(); ++i) addPhrase(phrases[i], static_cast<Index>(i));
  linkSuffixes();
  for (const auto& ending : phrasesEndingAt_) endsPhrase_.push_back(ending.empty() ? 0 : 1);
}

void PhraseFinder::assignColumns(const Strings& phrases) {
  for (const auto& phrase : phrases) {
    for (const unsigned char byte : phrase) {
      if (columnOfByte_[byte] == 0) columnOfByte_[byte] = static_cast<uint8_t>(columns_++);
    }
  }
}

void PhraseFinder::addPhrase(const std::string& phrase, Index index) {
  size_t state = 0;
  for (const unsigned char byte : phrase) {
    const size_t edge = edgeOf(state, byte);
    if (nextState_[edge] == 0) {
      nextState_[edge] = static_cast<Index>(phrasesEndingAt_.size());
      phrasesEndingAt_.emplace_back();
      nextState_.resize(nextState_.size() + columns_);
    }
    state = nextState_[edge];
  }
  phrasesEndingAt_[state].push_back(index);
}

/// Breadth first, each state inherits the missing edges and the endings of its longest proper
/// suffix.
void PhraseFinder::linkSuffixes() {
  struct Visit {
    size_t state = 0;
    size_t suffix = 0;
  };
  for (std::deque<Visit> queue{Visit{}}; !queue.empty(); queue.pop_front()) {
    const auto [state, suffix] = queue.front();
    const bool isRoot = state == 0;
    if (!isRoot) append(phrasesEndingAt_[state], phrasesEndingAt_[suffix]);
    for (size_t column = 0; column < columns_; ++column) {
      Index& next = nextState_[state * columns_ + column];
      const Index inherited = isRoot ? 0 : nextState_[suffix * columns_ + column];
      if (next == 0) {
        next = inherited;
      } else {
        queue.push_back({next, inherited});
      }
    }
  }
}

std::vector<PhraseFinder::Index> PhraseFinder::find(std::string_view line) const {
  std::vector<Index> found;
  size_t state = 0;
  for (const unsigned char byte : line) {
    state = nextState_[edgeOf(state, byte)];
    if (endsPhrase_[state] != 0) append(found, phrasesEndingAt_[state]);
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace sweepd
