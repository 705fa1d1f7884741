#pragma once

#include <functional>
#include <string>
#include <vector>

#include "recipes/base/json.hpp"
#include "recipes/base/problems.hpp"
#include "recipes/base/text.hpp"

/// Text from a log must not command the terminal, so lines lose their control characters.
namespace sweepd::cli {

void printLine(const std::string& text);
/// On standard error.
void printNotice(const std::string& text);
void printWarnings(const Problems& problems);
void printJson(const Json& value);

/// The first row is the header.
using Table = std::vector<Strings>;

void printTable(const Table& rows);
/// One column for each of `keys`.
void printItems(const Json& items, const Strings& keys);

/// `-` for what is null.
std::string cellOf(const Json& item, const std::string& key);
/// `-` for what is no number.
std::string decimal(const Json& number, int digits);

/// Turns what the command throws into a message and an exit code.
int runReportingErrors(const std::function<int()>& command);

}  // namespace sweepd::cli
