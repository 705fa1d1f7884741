#include "daemon/cli/output.hpp"

#include <iomanip>
#include <iostream>
#include <sstream>

#include "daemon/cli/commands.hpp"
#include "recipes/launch/environment.hpp"

namespace sweepd::cli {
namespace {

int reporting(const std::function<int()>& command) {
  try {
    const int code = command();
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return code;
  } catch (const InputError& error) {
    for (const auto& problem : error.problems()) std::cerr << printable(problem.text()) << '\n';
    return kBadInput;
  } catch (const std::exception& error) {
    std::cerr << "sweepd: " << printable(error.what()) << '\n';
    return kFailed;
  }
}

}  // namespace

int guarded(int (*command)(const Arguments&), const Arguments& arguments) {
  return reporting([&] { return command(arguments); });
}

int guarded(int (*command)(const PlanArguments&), const PlanArguments& arguments) {
  return reporting([&] { return command(arguments); });
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return (c < ' ' && c != '\n' && c != '\t') || c == 127; }, '?');
  return text;
}

void printLine(const std::string& text) { std::cout << printable(text) << std::endl; }
void printJson(const Json& value) { std::cout << dump(value, 2) << '\n'; }

void printTable(const std::vector<Strings>& rows) {
  std::vector<size_t> widths(rows.at(0).size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line.append(replaceAll(row[i], "\n", " ")).append(widths[i] - row[i].size() + 2, ' ');
    }
    printLine(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void printItems(const Json& items, const Strings& keys) {
  std::vector<Strings> rows(1);
  for (const auto& key : keys) rows[0].push_back(variableName(key));
  for (const auto& item : items) {
    Strings& row = rows.emplace_back();
    for (const auto& key : keys) {
      row.push_back(field(item, key).is_null() ? "-" : textOf(item, key));
    }
  }
  printTable(rows);
}

void printWarnings(const Problems& problems) {
  for (const auto& problem : problems.all()) {
    if (!problem.fatal) std::cerr << printable(problem.text()) << '\n';
  }
}

std::string decimal(const Json& number, int digits) {
  if (!number.is_number()) return "-";
  std::ostringstream text;
  text << std::fixed << std::setprecision(digits) << number.get<double>();
  return text.str();
}

}  // namespace sweepd::cli
