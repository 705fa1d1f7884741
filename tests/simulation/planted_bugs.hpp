#pragma once

#include <memory>
#include <optional>

#include "cluster/site/site.hpp"

/// Faulty wrappers at the daemon's seams. The simulation must fail with each, which shows that its
/// checks can.
namespace sweepd::simulation {

enum class PlantedBug {
  ClaimNotRevoked,
  StrangerCancelled,
  ResultForgotten,
  UnreadableIsAbsent,
  ShortCopy,
  FailedDiscardIgnored
};

constexpr auto namesOf(PlantedBug /*tag*/) {
  using enum PlantedBug;
  return std::to_array<Named<PlantedBug>>({
      {ClaimNotRevoked, "claim-not-revoked"},
      {StrangerCancelled, "stranger-cancelled"},
      {ResultForgotten, "result-forgotten"},
      {UnreadableIsAbsent, "unreadable-is-absent"},
      {ShortCopy, "short-copy"},
      {FailedDiscardIgnored, "failed-discard-ignored"},
  });
}

/// Each gives a faultless wrapper for a bug that lies at the other seam.
std::unique_ptr<FileSystem> plantIn(FileSystem& files, std::optional<PlantedBug> bug);
std::shared_ptr<Site> plantIn(std::shared_ptr<Site> site, std::optional<PlantedBug> bug);

}  // namespace sweepd::simulation
