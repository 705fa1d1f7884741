#pragma once

#include "recipes/base/json.hpp"

namespace sweepd {

/// Nested keys become dotted columns. No cell can start a spreadsheet formula.
class CsvColumns {
 public:
  /// Only the keys of the rows that were shown here are written.
  void learn(const Json& rows);
  [[nodiscard]] std::string header() const;
  [[nodiscard]] std::string lines(const Json& rows) const;

 private:
  Strings names_;
  std::map<std::string, size_t> positions_;
};

std::string toCsv(const Json& rows);

}  // namespace sweepd
