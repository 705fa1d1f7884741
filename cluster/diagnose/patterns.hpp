#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace sweepd {

struct Signature {
  std::string cause;
  std::string blame;
  std::string blameAfterReady;
  int tier = 0;  ///< the lowest wins
  bool fatal = false;
  std::string check;
};

/// What the patterns say of one line.
struct LineFacts {
  std::string_view phase;
  bool waiting = false;
  bool success = false;
  std::vector<size_t> signatures;  ///< by tier; empty for a harmless line
};

/// patterns.json and a site's additions, compiled into one automaton, so that a line is read once
/// however many patterns there are. A pattern is literal text in any case, where `*` stands for
/// anything.
class Patterns {
 public:
  /// `additions` is JSON in the form of patterns.json; its rules come before the built-in ones.
  explicit Patterns(const std::string& additions = "");

  /// `line` is in lower case.
  [[nodiscard]] LineFacts read(std::string_view line) const;
  [[nodiscard]] const Signature& signature(size_t index) const { return signatures_[index]; }

 private:
  enum class Use { Match, Unless, Harmless, Success, Waiting, Phase };
  struct Pattern {
    Use use;
    size_t owner;
    std::vector<std::string> pieces;
  };

  void add(Use use, size_t owner, const std::string& text);
  void compile();

  std::vector<Signature> signatures_;
  std::vector<std::string> phases_;
  std::vector<Pattern> patterns_;
  // An Aho-Corasick automaton over the longest piece of each pattern.
  std::array<uint8_t, 256> column_{};
  size_t columns_ = 1;
  std::vector<uint16_t> next_;
  std::vector<std::vector<uint16_t>> ends_;
  std::vector<uint8_t> hasEnds_;
};

/// Cuts a byte stream into lines at LF and CR, without colour codes and at most 4096 bytes long.
class LineSplitter {
 public:
  using Sink = std::function<void(const std::string&)>;
  void feed(std::string_view bytes, const Sink& sink);
  void finish(const Sink& sink) { feed("\n", sink); }

 private:
  std::string line_;
  bool inEscape_ = false;
};

std::string foldCase(std::string_view text);

}  // namespace sweepd
