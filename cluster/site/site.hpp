#pragma once

#include "cluster/jobs/cluster_report.hpp"
#include "cluster/site/messages.hpp"

namespace sweepd {

/// One cluster, as the daemon acts on it. A call that fails throws, and each is safe to repeat.
class Site {
 public:
  Site() = default;
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;
  virtual ~Site() = default;

  /// Needs no write to succeed, so a cluster with a full disk still answers.
  virtual PollReply poll(const PollRequest& request) = 0;
  virtual Receipt submit(const Submission& submission) = 0;
  /// These two go on after an error, and give each under its job's name, which is the token.
  virtual ErrorsByName cancel(const std::vector<Job>& jobs) = 0;
  virtual ErrorsByName revoke(const Strings& tokens) = 0;
  virtual Strings listNodes() = 0;
  virtual ClusterReport report() = 0;

  /// What the attempt's log says of a failure. `patterns` are the site's additions.
  virtual std::optional<Failure> explain(const std::string& token, const std::string& patterns) = 0;
  virtual std::vector<FileEntry> listFiles(const std::string& token) = 0;
  virtual std::optional<FilePiece> readFile(const std::string& token, const std::string& name,
                                            ByteRange range) = 0;

  virtual void discard(const std::string& token) = 0;
  /// Discards the revisions and agents that nothing uses any more.
  virtual void prune(const PruneRequest& request) = 0;
};

}  // namespace sweepd
