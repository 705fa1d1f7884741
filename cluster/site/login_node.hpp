#pragma once

#include <functional>

#include "cluster/jobs/backend.hpp"
#include "cluster/site/site.hpp"

namespace sweepd {

/// A site as a process on its login node sees it. A file system that hangs makes these calls hang,
/// so the daemon makes them through a child with a deadline.
class LoginNode final : public Site {
 public:
  struct Parts {
    fs::path workDir;
    FileSystem& files;
    JobSystem& clusterJobs;
    JobSystem& detachedJobs;
    std::function<Time()> clock;
  };

  explicit LoginNode(Parts parts) : parts_(std::move(parts)) {}

  PollReply poll(const PollRequest& request) override;
  Receipt submit(const Submission& submission) override;
  ErrorsByName cancel(const std::vector<Job>& jobs) override;
  ErrorsByName revoke(const Strings& tokens) override;
  Strings listNodes() override { return parts_.clusterJobs.listNodes(); }
  ClusterReport report() override { return parts_.clusterJobs.report(); }
  std::optional<Failure> explain(const std::string& token, const std::string& patterns) override;
  std::vector<FileEntry> listFiles(const std::string& token) override;
  std::optional<FilePiece> readFile(const std::string& token, const std::string& name,
                                    ByteRange range) override;
  void discard(const std::string& token) override;
  void prune(const PruneRequest& request) override;

  /// Whether the agent and the revision that a submission names are in place.
  bool isStaged(const Submission& submission);

 private:
  [[nodiscard]] AttemptFolder folderOf(const std::string& token) const;
  std::vector<Job> listOwnJobs(const Strings& runnerNames);
  void pollAttempt(const Watch& watch, PollReply& reply, int64_t& bytesLeft);
  FolderSnapshot readFolder(const Watch& watch, const std::string& claimant, int64_t& bytesLeft);
  std::vector<SlotFile> readSlot(const AttemptFolder& folder, int64_t slot);
  void tellLauncher(const Watch& watch, const std::vector<Job>& jobs);

  Parts parts_;
};

}  // namespace sweepd
