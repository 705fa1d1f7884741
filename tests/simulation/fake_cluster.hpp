#pragma once

#include <memory>

#include "tests/simulation/fake_slurm.hpp"
#include "tests/simulation/planted_bugs.hpp"
#include "tests/support/memory_file_system.hpp"

namespace sweepd::simulation {

inline constexpr auto kWorkDir = "/shared";

/// The real login node's code, over a fake Slurm and a fake work-dir.
class FakeCluster {
 public:
  /// `nodes` are by partition.
  FakeCluster(World& world, std::map<std::string, Strings> nodes, std::optional<PlantedBug> bug);

  [[nodiscard]] std::shared_ptr<Site> site() const { return site_; }

  MemoryFileSystem workDir;
  FakeSlurm slurm;
  /// Until then, every file call of the login node fails.
  Time storageAwayUntil;
  /// Until then, the login node can make no folder.
  Time readOnlyUntil;

 private:
  std::unique_ptr<FileSystem> mounted_;
  std::unique_ptr<FileSystem> withBug_;
  std::shared_ptr<Site> site_;
};

}  // namespace sweepd::simulation
