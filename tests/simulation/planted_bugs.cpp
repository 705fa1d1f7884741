#include "tests/simulation/planted_bugs.hpp"

#include "tests/support/wrappers.hpp"

namespace sweepd::simulation {
namespace {

/// What `call` gives, or nothing at all when it fails.
template <class Call>
auto swallowingErrors(Call call) -> decltype(call()) {
  try {
    return call();
  } catch (const std::system_error&) {
    return decltype(call())();
  }
}

struct UnreadableIsAbsent final : FileSystemWrapper {
  using FileSystemWrapper::FileSystemWrapper;

  std::vector<FileEntry> listBeneath(const fs::path& folder, const std::string& name) override {
    return swallowingErrors([&] { return FileSystemWrapper::listBeneath(folder, name); });
  }
};

struct FailedDiscardIgnored final : FileSystemWrapper {
  using FileSystemWrapper::FileSystemWrapper;

  void discard(const fs::path& tree) override {
    swallowingErrors([&] { FileSystemWrapper::discard(tree); });
  }
};

struct ClaimNotRevoked final : SiteWrapper {
  using SiteWrapper::SiteWrapper;

  ErrorsByName revoke(const Strings& /*tokens*/) override { return {}; }
};

/// It takes every job with our prefix that no attempt names for an orphan of ours.
struct StrangerCancelled final : SiteWrapper {
  using SiteWrapper::SiteWrapper;

  PollReply poll(const PollRequest& request) override {
    PollReply reply = SiteWrapper::poll(request);
    for (const auto& job : reply.jobs) {
      if (!reply.folders.contains(job.name)) cancel({job});
    }
    return reply;
  }
};

/// It reads no result from a job that was interrupted.
struct ResultForgotten final : SiteWrapper {
  using SiteWrapper::SiteWrapper;

  PollReply poll(const PollRequest& request) override {
    PollReply reply = SiteWrapper::poll(request);
    for (auto& [token, folder] : reply.folders) {
      if (folder.progress && folder.progress->interrupted) folder.progress->slotsDone = 0;
    }
    return reply;
  }
};

struct ShortCopy final : SiteWrapper {
  using SiteWrapper::SiteWrapper;

  std::vector<FileEntry> listFiles(const std::string& token) override {
    return swallowingErrors([&] { return SiteWrapper::listFiles(token); });
  }
};

}  // namespace

std::unique_ptr<FileSystem> plantIn(FileSystem& files, std::optional<PlantedBug> bug) {
  if (bug == PlantedBug::UnreadableIsAbsent) return std::make_unique<UnreadableIsAbsent>(files);
  if (bug == PlantedBug::FailedDiscardIgnored) return std::make_unique<FailedDiscardIgnored>(files);
  return std::make_unique<FileSystemWrapper>(files);
}

std::shared_ptr<Site> plantIn(std::shared_ptr<Site> site, std::optional<PlantedBug> bug) {
  if (bug == PlantedBug::ClaimNotRevoked) return std::make_shared<ClaimNotRevoked>(site);
  if (bug == PlantedBug::StrangerCancelled) return std::make_shared<StrangerCancelled>(site);
  if (bug == PlantedBug::ResultForgotten) return std::make_shared<ResultForgotten>(site);
  if (bug == PlantedBug::ShortCopy) return std::make_shared<ShortCopy>(site);
  return site;
}

}  // namespace sweepd::simulation
