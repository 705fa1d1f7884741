#pragma once

#include <functional>
#include <memory>
#include <set>

#include "cluster/site/messages.hpp"

namespace sweepd {

/// One cluster, as the daemon acts on it. Calls block, have deadlines, and throw when the cluster
/// cannot be reached.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual Observation poll(const PollRequest& request) = 0;
  /// Stages the revision and the agent for `arch` first (empty: the login node's). Safe to repeat.
  virtual Receipt submit(Submission submission, const std::string& arch) = 0;
  virtual void cancel(const Job& job) = 0;
  virtual void revoke(const std::string& token) = 0;
  virtual Failure explain(const std::string& token, const std::string& patterns) = 0;
  virtual std::vector<FileEntry> list(const std::string& token) = 0;
  virtual FilePiece read(const std::string& token, const std::string& name, int64_t offset,
                         size_t length) = 0;
  /// Copies the attempt's log and files to `destination` on this host.
  virtual void keep(const std::string& token, const fs::path& destination) = 0;
  virtual void discard(const std::string& token) = 0;
  virtual void prune(std::set<std::string> revisionsInUse, int64_t olderThanMs) = 0;
  /// Runs a command on the login node.
  virtual Finished run(const Strings& arguments) = 0;
  /// Puts the agent for `arch` in place, and gives its path there.
  virtual std::string stageAgent(const std::string& arch) = 0;
};

struct SiteAccess {
  bool slurm = false;
  std::string workDir;
  std::string ssh;  ///< user@host, or empty for this host
  Strings sshOptions;
  fs::path revisions;   ///< the frozen revisions on this host
  fs::path controlDir;  ///< for ssh's shared connection
  fs::path programs;    ///< where the agents are
};

std::unique_ptr<Backend> connectSite(SiteAccess access);

}  // namespace sweepd
