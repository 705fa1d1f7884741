#pragma once

#include <utility>

#include "recipes/base/text.hpp"

namespace sweepd::agent {

/// Replaces secrets in a stream, also where one is cut in two by a read.
class Redactor {
 public:
  explicit Redactor(const Environment& secrets);

  std::string feed(std::string_view bytes);
  std::string finish() { return std::exchange(heldBack_, ""); }

 private:
  /// How many bytes at the end of the text could be the start of a secret.
  [[nodiscard]] size_t undecidedBytes(std::string_view text) const;

  Strings secrets_;  ///< the longest first
  std::string heldBack_;
};

/// A short secret may be part of a key or a number by chance, so in JSON only text values lose it.
std::string redactResult(std::string_view text, const Environment& secrets);

}  // namespace sweepd::agent
