#include "cluster/diagnose/patterns.hpp"

#include <algorithm>

#include "recipes/base/wire.hpp"

namespace sweepd {
namespace embedded {
std::string_view logPatterns();
}  // namespace embedded

namespace {

/// The lists of patterns.json that each say one thing of a line.
constexpr std::array kFlags{
    std::pair{"success", &LineFacts::success},   std::pair{"waiting", &LineFacts::waiting},
    std::pair{"answered", &LineFacts::answered}, std::pair{"refused", &LineFacts::refused},
    std::pair{"shutdown", &LineFacts::shutdown}, std::pair{"loaded", &LineFacts::loaded}};

bool holdsInOrder(std::string_view line, const Strings& pieces) {
  size_t from = 0;
  for (const auto& piece : pieces) {
    const size_t found = line.find(piece, from);
    if (found == std::string_view::npos) return false;
    from = found + piece.size();
  }
  return true;
}

Signature readSignature(const Json& rule) {
  Signature signature;
  wire::decodeMember(rule, "cause", signature.cause);
  wire::decodeMember(rule, "blame", signature.blame);
  wire::decodeMember(rule, "blame_after_ready", signature.blameAfterReady);
  wire::decodeMember(rule, "tier", signature.tier);
  wire::decodeMember(rule, "fatal", signature.fatal);
  wire::decodeMember(rule, "check", signature.check);
  return signature;
}

}  // namespace

Patterns::Patterns(const std::string& additions) {
  if (!additions.empty()) addDocument(Json::parse(additions));
  addDocument(Json::parse(embedded::logPatterns()));
  Strings longestPieces;
  for (const auto& pattern : patterns_) {
    longestPieces.push_back(*std::ranges::max_element(pattern.pieces, {}, &std::string::size));
  }
  longestPieces_ = PhraseFinder(longestPieces);
}

void Patterns::addDocument(const Json& document) {
  for (const auto& rule : field(document, "signatures")) {
    addPatterns(field(rule, "match"), Use::Match, signatures_.size());
    addPatterns(field(rule, "unless"), Use::Unless, signatures_.size());
    signatures_.push_back(readSignature(rule));
  }
  for (const auto& phase : field(document, "phases")) {
    addPatterns(field(phase, "match"), Use::Phase, phases_.size());
    phases_.push_back(textOf(phase, "phase"));
  }
  addPatterns(field(document, "harmless"), Use::Harmless);
  for (size_t i = 0; i < kFlags.size(); ++i) {
    addPatterns(field(document, kFlags.at(i).first), Use::Flag, i);
  }
}

void Patterns::addPatterns(const Json& texts, Use use, size_t owner) {
  for (const auto& text : texts) {
    Strings pieces = split(lowercase(textOf(text)), '*');
    std::erase(pieces, "");
    if (!pieces.empty()) patterns_.push_back({use, owner, std::move(pieces)});
  }
}

LineFacts Patterns::read(std::string_view line) const {
  LineFacts facts;
  bool isHarmless = false;
  for (const auto index : longestPieces_.find(line)) {
    const Pattern& pattern = patterns_[index];
    if (pattern.pieces.size() > 1 && !holdsInOrder(line, pattern.pieces)) continue;
    switch (pattern.use) {
      case Use::Match:
        facts.signatures.push_back(pattern.owner);
        break;
      case Use::Unless:
        // A rule's exceptions were added after its matches, so they come later here too.
        std::erase(facts.signatures, pattern.owner);
        break;
      case Use::Harmless:
        isHarmless = true;
        break;
      case Use::Flag:
        facts.*kFlags.at(pattern.owner).second = true;
        break;
      case Use::Phase:
        if (!facts.phase) facts.phase = phases_[pattern.owner];
        break;
    }
  }
  if (isHarmless) facts.signatures.clear();
  const auto tierOf = [this](size_t index) { return signatures_[index].tier; };
  std::ranges::stable_sort(facts.signatures, {}, tierOf);
  return facts;
}

}  // namespace sweepd
