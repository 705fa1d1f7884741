#pragma once

#include <optional>

#include "cluster/diagnose/phrase_finder.hpp"
#include "recipes/base/causes.hpp"
#include "recipes/base/json.hpp"

namespace sweepd {

/// How well a line names the cause. Of several findings, the lowest tier wins.
namespace tier {
inline constexpr int kScheduler = 1;
inline constexpr int kNamedCause = 2;
/// What other processes print once one has died.
inline constexpr int kSecondary = 4;
/// What a wrapper prints when its child has failed.
inline constexpr int kWrapper = 5;
/// The client's own report shows that the result is bad.
inline constexpr int kResult = 6;
/// Suggestive, and common in healthy runs too.
inline constexpr int kHint = 7;
/// An error of no known kind.
inline constexpr int kException = 8;
}  // namespace tier

/// A condition on a matching line that no pattern can express.
enum class LineCheck {
  BeforeReady,
  ColdImport,
  FailedShare,
  FreeShare,
  OtherProcess,
  SlowShards,
  Uncaught,
  Xid,
  Zero
};

constexpr auto namesOf(LineCheck /*tag*/) {
  using enum LineCheck;
  return std::to_array<Named<LineCheck>>({
      {BeforeReady, "before-ready"},
      {ColdImport, "cold-import"},
      {FailedShare, "failed-share"},
      {FreeShare, "free-share"},
      {OtherProcess, "other-process"},
      {SlowShards, "slow-shards"},
      {Uncaught, "uncaught"},
      {Xid, "xid"},
      {Zero, "zero"},
  });
}

/// One rule of patterns.json.
struct Signature {
  Cause cause = Cause::Unknown;
  Blame blame = Blame::Transient;
  std::optional<Blame> blameAfterReady;
  int tier = tier::kNamedCause;
  bool fatal = false;
  std::optional<LineCheck> check;
};

/// What the patterns say of one line.
struct LineFacts {
  std::optional<std::string_view> phase;
  bool waiting = false;
  bool success = false;
  bool answered = false;  ///< a request, as `refused` is
  bool refused = false;
  bool shutdown = false;
  bool loaded = false;             ///< the weights are
  std::vector<size_t> signatures;  ///< by tier; none for a harmless line
};

/// patterns.json and a site's additions. A pattern is literal text in any case, where `*` stands
/// for anything.
class Patterns {
 public:
  /// `additions` is JSON in the form of patterns.json; its rules come before the built-in ones.
  explicit Patterns(const std::string& additions = "");

  /// `line` is in lower case.
  [[nodiscard]] LineFacts read(std::string_view line) const;
  [[nodiscard]] const Signature& signature(size_t index) const { return signatures_[index]; }

 private:
  enum class Use { Match, Unless, Harmless, Flag, Phase };

  struct Pattern {
    Use use;
    size_t owner;  ///< the index of its signature, flag or phase
    Strings pieces;
  };

  void addDocument(const Json& document);
  void addPatterns(const Json& texts, Use use, size_t owner = 0);

  std::vector<Signature> signatures_;
  Strings phases_;
  std::vector<Pattern> patterns_;
  PhraseFinder longestPieces_;
};

}  // namespace sweepd
