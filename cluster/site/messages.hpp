#pragma once

#include <set>

#include "cluster/jobs/job.hpp"
#include "cluster/protocol/folder.hpp"

/// What the daemon asks of a cluster's login node, and the answers. They cross ssh unchanged.
namespace sweepd {

using ErrorsByName = std::map<std::string, std::string>;

/// An attempt that a poll asks about.
struct Watch {
  std::string token;
  std::optional<std::string> job;
  bool detached = false;  ///< its job is a process on the login node
  int64_t slotsCollected = 0;
  std::optional<std::string> runnerName;  ///< leased to a launcher
  Time since;

  static void fields(auto& self, auto&& field) {
    field("token", self.token);
    field("job", self.job);
    field("detached", self.detached);
    field("slotsCollected", self.slotsCollected);
    field("runnerName", self.runnerName);
    field("since", self.since);
  }
};

struct PollRequest {
  std::vector<Watch> watches;
  Strings runnerNames;

  static void fields(auto& self, auto&& field) {
    field("watches", self.watches);
    field("runnerNames", self.runnerNames);
  }
};

struct SlotFile {
  int64_t slot = 0;
  int64_t conc = 0;
  std::string name;
  int64_t size = 0;
  std::string text;  ///< empty when the slot's files pass kMaxResultBytes

  static void fields(auto& self, auto&& field) {
    field("slot", self.slot);
    field("conc", self.conc);
    field("name", self.name);
    field("size", self.size);
    field("text", self.text);
  }
};

/// What one attempt's folder held at a poll.
struct FolderSnapshot {
  /// Why the folder could not be read. The rest is then empty, and nothing follows from that.
  std::optional<std::string> readError;
  std::optional<std::string> claimant;
  bool finished = false;
  std::optional<Progress> progress;
  std::vector<SlotFile> results;
  /// The reply was full, so `progress` counts fewer slots than are done. The next poll has more.
  bool holdsMoreResults = false;

  [[nodiscard]] bool isComplete() const { return !readError && !holdsMoreResults; }

  static void fields(auto& self, auto&& field) {
    field("readError", self.readError);
    field("claimant", self.claimant);
    field("finished", self.finished);
    field("progress", self.progress);
    field("results", self.results);
    field("holdsMoreResults", self.holdsMoreResults);
  }
};

struct PollReply {
  /// Why the jobs could not be listed. A job's absence then means nothing.
  std::optional<std::string> listError;
  std::optional<std::string> workDirError;  ///< why no job could be given a folder
  Time clock;                               ///< the cluster's own
  std::vector<Job> jobs;
  std::map<std::string, FolderSnapshot> folders;  ///< by token

  static void fields(auto& self, auto&& field) {
    field("listError", self.listError);
    field("workDirError", self.workDirError);
    field("clock", self.clock);
    field("jobs", self.jobs);
    field("folders", self.folders);
  }
};

struct Submission {
  Spec spec;
  Environment secrets;
  Strings arguments;  ///< for the spec's back end
  std::string arch;   ///< of the job's nodes; empty for the login node's
  std::string agent;  ///< its path on the cluster, once it is staged

  static void fields(auto& self, auto&& field) {
    field("spec", self.spec);
    field("secrets", self.secrets);
    field("arguments", self.arguments);
    field("agent", self.agent);
  }
};

struct PruneRequest {
  std::set<std::string> revisionsInUse;
  /// A live attempt may need any agent, also one that an earlier release staged.
  bool hasLiveAttempts = false;
  std::set<std::string> agentsInUse;
  Duration olderThan{};
  Duration revisionsOlderThan{};

  static void fields(auto& self, auto&& field) {
    field("revisionsInUse", self.revisionsInUse);
    field("hasLiveAttempts", self.hasLiveAttempts);
    field("agentsInUse", self.agentsInUse);
    field("olderThanMs", self.olderThan);
    field("revisionsOlderThanMs", self.revisionsOlderThan);
  }
};

}  // namespace sweepd
