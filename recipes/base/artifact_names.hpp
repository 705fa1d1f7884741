#pragma once

namespace sweepd {

/// Among an attempt's files: those of its workspace that were not kept, each with its reason.
inline constexpr auto kLeftOutList = "artifacts/sweepd-left-out.json";

}  // namespace sweepd
