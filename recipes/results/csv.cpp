#include "recipes/results/csv.hpp"

#include "recipes/base/text.hpp"

namespace sweepd {
namespace {

using Cells = std::vector<std::pair<std::string, const Json*>>;

void flatten(const Json& value, const std::string& path, Cells& cells) {
  if (!value.is_object()) {
    cells.emplace_back(path, &value);
    return;
  }
  for (const auto& [key, member] : value.items()) {
    flatten(member, path.empty() ? key : path + "." + key, cells);
  }
}

bool startsFormula(std::string_view text) {
  if (text.starts_with('\t') || text.starts_with('\r')) return true;
  return trim(text).find_first_of("=+-@") == 0;
}

std::string csvCell(const Json& value) {
  std::string text = textOf(value);
  if (!value.is_number() && startsFormula(text)) text.insert(0, "'");
  const bool needsQuotes = text.find_first_of(",\"\r\n") != std::string::npos;
  return needsQuotes ? "\"" + replaceAll(text, "\"", "\"\"") + "\"" : text;
}

}  // namespace

void CsvColumns::learn(const Json& rows) {
  for (const auto& row : rows) {
    Cells cells;
    flatten(row, "", cells);
    for (const auto& [name, value] : cells) {
      const bool isNew = positions_.try_emplace(name, names_.size()).second;
      if (isNew) names_.push_back(csvCell(name));
    }
  }
}

std::string CsvColumns::header() const { return names_.empty() ? "" : join(names_, ",") + "\r\n"; }

std::string CsvColumns::lines(const Json& rows) const {
  std::string csv;
  for (const auto& row : rows) {
    Cells cells;
    flatten(row, "", cells);
    Strings line(names_.size());
    for (const auto& [name, value] : cells) {
      if (positions_.contains(name)) line[positions_.at(name)] = csvCell(*value);
    }
    csv += join(line, ",") + "\r\n";
  }
  return csv;
}

std::string toCsv(const Json& rows) {
  CsvColumns columns;
  columns.learn(rows);
  return columns.header() + columns.lines(rows);
}

}  // namespace sweepd
