#include "api/http/byte_range.hpp"

#include <algorithm>

#include "api/commands/refusal.hpp"

namespace sweepd::http {

std::optional<ByteSpan> parseRange(const std::string& header, int64_t fileSize) {
  constexpr std::string_view kUnit = "bytes=";
  const size_t dash = header.find('-');
  if (!header.starts_with(kUnit) || dash == std::string::npos || contains(header, ',')) {
    return std::nullopt;
  }
  const auto before = parseInteger(header.substr(kUnit.size(), dash - kUnit.size()));
  const auto after = parseInteger(header.substr(dash + 1));
  if (after && *after < before.value_or(0)) return std::nullopt;

  ByteSpan span{.end = fileSize};
  if (before) {
    span.first = *before;
    if (after && *after < fileSize) span.end = *after + 1;
  } else if (after) {
    // `-N` asks for the last N bytes.
    span.first = std::max<int64_t>(0, fileSize - *after);
  } else {
    return std::nullopt;
  }
  if (span.first >= fileSize) {
    throw Refusal(Status::RangeNotSatisfiable, fmt::format("the file has {} bytes", fileSize));
  }
  return span;
}

}  // namespace sweepd::http
