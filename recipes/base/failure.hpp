#pragma once

#include "recipes/base/causes.hpp"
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
  }
};

}  // namespace sweepd
