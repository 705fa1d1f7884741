#pragma once

#include <string>
#include <string_view>

#include "recipes/base/time.hpp"

namespace sweepd {

/// The phases of an attempt that the code acts on. They are no enum, since a site's log patterns
/// may name more.
namespace phases {

inline constexpr auto kQueue = "queue";
inline constexpr auto kPreflight = "preflight";
inline constexpr auto kPrepare = "prepare";
inline constexpr auto kUnpack = "unpack";
inline constexpr auto kStarting = "starting";
inline constexpr auto kImport = "import";
inline constexpr auto kDownload = "download";
inline constexpr auto kWeights = "weights";
inline constexpr auto kReady = "ready";
inline constexpr auto kServing = "serving";
inline constexpr auto kBenchmark = "benchmark";
inline constexpr auto kEval = "eval";
inline constexpr auto kResult = "result";
inline constexpr auto kTeardown = "teardown";
inline constexpr auto kDone = "done";

inline bool showsServerIsUp(std::string_view phase) { return phase == kReady || phase == kServing; }

}  // namespace phases

struct PhaseStart {
  std::string name;
  Time at;

  bool operator==(const PhaseStart&) const = default;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("at", self.at);
  }
};

}  // namespace sweepd
