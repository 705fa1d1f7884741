#pragma once

#include "recipes/base/causes.hpp"
#include "recipes/base/json.hpp"
#include "recipes/base/text.hpp"

namespace sweepd {

/// Why an attempt gave no result, with the evidence.
struct Failure {
  Cause cause = Cause::Unknown;
  Blame blame = Blame::Transient;
  std::string message;
  Strings lines;  ///< the deciding log line and those around it
  std::string line;
  std::optional<std::string> phase;
  std::optional<std::string> node;
  bool advancing = false;  ///< a deadline passed while work still moved
  NodeProof proof = NodeProof::None;
  /// It came while the weights were loaded, which no concurrency changes.
  bool isOfWeights = false;
  /// The rows of an eval that fell below its threshold. Null for any other failure.
  Json scores;

  bool operator==(const Failure&) const = default;

  static void fields(auto& self, auto&& field) {
    field("cause", self.cause);
    field("blame", self.blame);
    field("message", self.message);
    field("lines", self.lines);
    field("line", self.line);
    field("phase", self.phase);
    field("node", self.node);
    field("advancing", self.advancing);
    field("proof", self.proof);
    field("ofWeights", self.isOfWeights);
    field("scores", self.scores);
  }
};

/// Equal for lines that differ only in sizes, ranks and times.
inline std::string signatureOf(std::string line) {
  constexpr size_t kLetters = 200;
  std::erase_if(line, [](unsigned char c) { return std::isalpha(c) == 0; });
  return line.substr(0, kLetters);
}

}  // namespace sweepd
