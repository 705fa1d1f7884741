#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "recipes/base/text.hpp"

namespace sweepd {

/// An Aho-Corasick automaton: it reads a line once, however many phrases it looks for.
class PhraseFinder {
 public:
  using Index = uint16_t;

  PhraseFinder() = default;
  explicit PhraseFinder(const Strings& phrases);

  /// The indices of the phrases that occur in `line`, ascending.
  [[nodiscard]] std::vector<Index> find(std::string_view line) const;

 private:
  void assignColumns(const Strings& phrases);
  void addPhrase(const std::string& phrase, Index index);
  void linkSuffixes();
  [[nodiscard]] size_t edgeOf(size_t state, unsigned char byte) const {
    return state * columns_ + columnOfByte_[byte];
  }

  /// Bytes that no phrase holds share column 0.
  std::array<uint8_t, 256> columnOfByte_{};
  size_t columns_ = 1;
  std::vector<Index> nextState_;
  std::vector<std::vector<Index>> phrasesEndingAt_;
  /// The same answer as `!phrasesEndingAt_[state].empty()`, in a table small enough for the cache.
  std::vector<uint8_t> endsPhrase_;
};

}  // namespace sweepd
