#pragma once

#include "recipes/base/names.hpp"

namespace sweepd {

/// The kinds of block under a recipe's `scenarios`.
enum class Scenario { FixedLength, Agentic, Video };

constexpr auto namesOf(Scenario /*tag*/) {
  return std::to_array<Named<Scenario>>({{Scenario::FixedLength, "fixed-seq-len"},
                                         {Scenario::Agentic, "agentic-coding"},
                                         {Scenario::Video, "video-generation"}});
}

}  // namespace sweepd
