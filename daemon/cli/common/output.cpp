#include "daemon/cli/common/output.hpp"

#include <algorithm>
#include <iostream>

#include "daemon/cli/common/options.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::cli {
namespace {

std::string printable(std::string text) {
  const auto isControl = [](unsigned char c) {
    return std::iscntrl(c) != 0 && c != '\n' && c != '\t';
  };
  std::ranges::replace_if(text, isControl, '?');
  return text;
}

}  // namespace

void printLine(const std::string& text) { std::cout << printable(text) << std::endl; }

void printNotice(const std::string& text) { std::cerr << printable(text) << '\n'; }

void printWarnings(const Problems& problems) {
  for (const auto& problem : problems.all()) {
    if (!problem.fatal) printNotice(problem.text());
  }
}

void printJson(const Json& value) { std::cout << dump(value, 2) << '\n'; }

void printTable(const Table& rows) {
  constexpr size_t kGap = 2;
  std::vector<size_t> widths(rows.at(0).size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += replaceAll(row[i], "\n", " ");
      line.append(widths[i] - row[i].size() + kGap, ' ');
    }
    printLine(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void printItems(const Json& items, const Strings& keys) {
  Table rows(1);
  for (const auto& key : keys) rows.front().push_back(variableName(key));
  for (const auto& item : items) {
    Strings& row = rows.emplace_back();
    for (const auto& key : keys) row.push_back(cellOf(item, key));
  }
  printTable(rows);
}

std::string cellOf(const Json& item, const std::string& key) {
  return field(item, key).is_null() ? "-" : textOf(item, key);
}

std::string decimal(const Json& number, int digits) {
  return number.is_number() ? fmt::format("{:.{}f}", number.get<double>(), digits) : "-";
}

int runReportingErrors(const std::function<int()>& command) {
  try {
    const int code = command();
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return code;
  } catch (const InputError& error) {
    for (const auto& problem : error.problems()) printNotice(problem.text());
    return kBadInput;
  } catch (const std::exception& error) {
    printNotice(std::string("sweepd: ") + error.what());
    return kFailed;
  }
}

}  // namespace sweepd::cli
