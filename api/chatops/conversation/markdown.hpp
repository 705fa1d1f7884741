#pragma once

#include <string>
#include <string_view>

#include "recipes/base/text.hpp"

namespace sweepd::markdown {

/// The lines that a reader sees as the author's own words: none from a code block, an HTML comment
/// or an HTML quotation.
Strings proseLines(std::string_view text);

/// One code span, in which no mention, link or markup acts on GitHub or in Slack.
std::string code(std::string_view text, size_t maxBytes = 200);

/// The first few items, each on a new line.
std::string bullets(const Strings& items);

}  // namespace sweepd::markdown
