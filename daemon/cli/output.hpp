#pragma once

#include "recipes/base/json.hpp"
#include "recipes/base/problems.hpp"
#include "recipes/base/text.hpp"

namespace sweepd::cli {

/// Without control characters, so that text from a log cannot command the terminal.
std::string printable(std::string text);
void printLine(const std::string& text);
void printJson(const Json& value);
/// Aligned columns; the first row is the header.
void printTable(const std::vector<Strings>& rows);
/// One column for each of `keys`.
void printItems(const Json& items, const Strings& keys);
void printWarnings(const Problems& problems);
/// `-` for what is no number.
std::string decimal(const Json& number, int digits);

}  // namespace sweepd::cli
