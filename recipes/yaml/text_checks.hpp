#pragma once

#include <optional>
#include <string>

#include "recipes/base/problems.hpp"

/// Looks at a YAML file as plain text, for what yaml-cpp reports too late or not at all.
/// `file` is the place of the text's first character.
namespace sweepd::yaml {

Where locate(const std::string& text, size_t offset, const Where& file);

InputError nestedTooDeep(const Where& where);

/// Throws InputError for a text that is far past the limits, before time goes into tokenising it.
void refuseRunawayText(const std::string& text, const Where& file);

/// Throws InputError for what editors, merges and pasting leave in a file, where the parser would
/// only see a stray token.
void refuseEditingMistakes(const std::string& text, const Where& file, int failedLine);

/// The first quote, from the line of `offset` on, that is still open at the end of its line.
std::optional<size_t> findOpenQuote(const std::string& text, size_t offset);

}  // namespace sweepd::yaml
