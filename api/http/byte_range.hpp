#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace sweepd::http {

struct ByteSpan {
  int64_t first = 0;
  int64_t end = 0;  ///< just past the last byte

  [[nodiscard]] int64_t length() const { return end - first; }
  bool operator==(const ByteSpan&) const = default;
};

/// The bytes that a `Range` header asks for. Nothing for one that is absent or not understood, as
/// RFC 9110 allows. Throws a Refusal for a range outside the file.
std::optional<ByteSpan> parseRange(const std::string& header, int64_t fileSize);

}  // namespace sweepd::http
