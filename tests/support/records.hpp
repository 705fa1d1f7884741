#pragma once

#include <ostream>

#include "daemon/config/reading.hpp"
#include "store/model/point.hpp"

/// Records and settings for tests of decisions.
namespace sweepd {

/// Lets a failed expectation show a name.
template <NamedEnum Enum>
std::ostream& operator<<(std::ostream& out, Enum value) {
  return out << nameOf(value);
}

inline Config configOf(const std::string& settings) {
  Problems problems;
  Config config = parseConfig("repository: .\n" + settings, "/etc/sweepd.yaml", problems);
  problems.throwIfErrors();
  return config;
}

inline Row rowOf(int64_t tp, int64_t conc) {
  return Row(Json{{"image", "engine:1"},
                  {"model", "m"},
                  {"runner", "h200"},
                  {"isl", 1024},
                  {"osl", 1024},
                  {"tp", tp},
                  {"conc", conc}});
}

/// Its id is its concurrency.
inline Point pointAt(int64_t conc, PointStatus status = {}) {
  return {.id = PointId(conc),
          .spec = {.key = "a", .conc = conc, .row = rowOf(1, conc)},
          .status = std::move(status)};
}

}  // namespace sweepd
