#pragma once

#include <map>
#include <mutex>
#include <set>
#include <stdexcept>

#include "cluster/transport/shell.hpp"

namespace sweepd {

struct SiteAccess {
  std::string backend;
  std::string workDir;
  ShellAccess shell;
  fs::path revisions;  ///< the frozen revisions on this host
  fs::path programs;   ///< where the agents are on this host
};

struct RevisionGone : std::runtime_error {
  RevisionGone() : std::runtime_error("the files of its revision are no longer kept") {}
};

/// Copies agents and revisions to a cluster's work-dir. It looks before it writes, so what is there
/// already can be used on a full disk.
class Staging {
 public:
  explicit Staging(SiteAccess access) : access_(std::move(access)) {}

  /// Gives the agent's path on the cluster. An empty `arch` is the login node's.
  std::string stageAgent(const std::string& arch);
  /// Throws RevisionGone when neither the cluster nor this host has it.
  void stageRevision(const std::string& name);

  /// For when something has been deleted on the cluster.
  void forgetAll();
  void forgetRevisionsExcept(const std::set<std::string>& kept);
  /// The names of their folders under work-dir/agents.
  std::set<std::string> stagedAgents();

 private:
  [[nodiscard]] std::string loginArchitecture() const;
  [[nodiscard]] std::string readAgent(const std::string& arch) const;
  /// Marks the folder as recently used, if it is there.
  [[nodiscard]] bool touch(const std::string& folder, const std::string& witness) const;
  std::string runScript(const std::string& script, const Strings& values,
                        std::string_view input = {}) const;

  SiteAccess access_;
  std::mutex mutex_;
  std::map<std::string, std::string> agentPaths_;  ///< by architecture
  std::set<std::string> revisions_;
};

}  // namespace sweepd
