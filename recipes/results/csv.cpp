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

std::string toCsv(const Json& rows) {
  Strings header;
  std::map<std::string, size_t> columnOf;
  std::vector<Strings> lines;
  for (const auto& row : rows) {
    Cells cells;
    flatten(row, "", cells);
    Strings& line = lines.emplace_back();
    for (const auto& [name, value] : cells) {
      const bool isNew = columnOf.try_emplace(name, header.size()).second;
      if (isNew) header.push_back(csvCell(name));
      line.resize(header.size());
      line[columnOf.at(name)] = csvCell(*value);
    }
  }
  if (header.empty()) return "";
  std::string csv = join(header, ",") + "\r\n";
  for (auto& line : lines) {
    line.resize(header.size());
    csv += join(line, ",") + "\r\n";
  }
  return csv;
}

}  // namespace sweepd
