#include "tests/simulation/fake_cluster.hpp"

#include "cluster/site/login_node.hpp"
#include "tests/support/wrappers.hpp"

namespace sweepd::simulation {
namespace {

/// The work-dir as NFS shows it: with errors, and late.
class MountedWorkDir final : public FileSystemWrapper {
 public:
  MountedWorkDir(World& world, FakeCluster& cluster)
      : FileSystemWrapper(cluster.workDir), world_(world), cluster_(cluster) {}

  std::optional<std::string> read(const fs::path& path) override {
    auto content = FileSystemWrapper::read(path);
    return cluster_.slurm.visibleAt.contains(path) ? std::nullopt : std::move(content);
  }

  void requireWritable(const fs::path& folder) override {
    if (world_.now < cluster_.readOnlyUntil) {
      throw std::system_error(EROFS, std::generic_category(), folder.string());
    }
  }

  void makePrivateFolder(const fs::path& folder) override {
    requireWritable(folder);
    FileSystemWrapper::makePrivateFolder(folder);
  }

 private:
  void beforeReaching(const fs::path& path) override {
    if (world_.now < cluster_.storageAwayUntil || world_.failsFileCall()) {
      throw std::system_error(ESTALE, std::generic_category(), "cannot reach " + path.string());
    }
  }

  World& world_;
  FakeCluster& cluster_;
};

/// Lets a crash or a request come before and after each call that the daemon waits for.
class InterleavedSite final : public SiteWrapper {
 public:
  InterleavedSite(World& world, std::shared_ptr<Site> inner)
      : SiteWrapper(std::move(inner)), world_(world) {}

 private:
  void aroundCall() override { world_.interleave(); }

  World& world_;
};

std::map<std::string, Strings> withLoginNode(std::map<std::string, Strings> nodes) {
  nodes[""] = {"login"};
  return nodes;
}

}  // namespace

FakeCluster::FakeCluster(World& world, std::map<std::string, Strings> nodes,
                         std::optional<PlantedBug> bug)
    : workDir([&world] { return world.now; }),
      slurm(world, workDir, withLoginNode(std::move(nodes))),
      mounted_(std::make_unique<MountedWorkDir>(world, *this)),
      withBug_(plantIn(*mounted_, bug)) {
  auto loginNode =
      std::make_shared<LoginNode>(LoginNode::Parts{.workDir = kWorkDir,
                                                   .files = *withBug_,
                                                   .clusterJobs = slurm,
                                                   .detachedJobs = slurm,
                                                   .clock = [&world] { return world.now; }});
  site_ = std::make_shared<InterleavedSite>(world, plantIn(std::move(loginNode), bug));
}

}  // namespace sweepd::simulation
