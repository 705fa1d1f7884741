#include "cluster/site/login_node.hpp"

#include "cluster/diagnose/diagnosis.hpp"
#include "cluster/site/attempt_files.hpp"

namespace sweepd {
namespace {

constexpr int64_t kMaxSlots = 10'000;
/// A reply takes no further slot once its results pass this, so that large ones do not hold up a
/// poll.
constexpr int64_t kResultBytesPerPoll = 32 * kMebibyte;
/// Each call to a controller that has gone takes many seconds.
constexpr Duration kCancelTime = 30s;

std::optional<std::string> errorOfCall(const std::function<void()>& call) {
  try {
    call();
    return std::nullopt;
  } catch (const std::exception& error) {
    return error.what();
  }
}

/// All at once, and if that fails, each on its own.
ErrorsByName cancelAll(JobSystem& system, const std::vector<Job>& jobs,
                       const std::function<bool()>& hasTime) {
  const auto errorOfAll = jobs.empty() ? std::nullopt : errorOfCall([&] { system.cancel(jobs); });
  if (!errorOfAll) return {};
  ErrorsByName errors;
  for (const auto& job : jobs) {
    const bool triesAlone = jobs.size() > 1 && hasTime();
    const auto error = triesAlone ? errorOfCall([&] { system.cancel({job}); }) : errorOfAll;
    if (error) errors[job.name] = *error;
  }
  return errors;
}

}  // namespace

AttemptFolder LoginNode::folderOf(const std::string& token) const {
  if (!token.starts_with(kTokenPrefix) || contains(token, '/')) {
    throw std::invalid_argument("not a token: " + token);
  }
  return AttemptFolder(parts_.workDir / "attempts" / token, parts_.files);
}

/// Jobs are listed before folders are read, so a job that is gone has left all it ever will.
PollReply LoginNode::poll(const PollRequest& request) {
  PollReply reply{.clock = parts_.clock()};
  reply.listError = errorOfCall([&] { reply.jobs = listOwnJobs(request.runnerNames); });
  reply.workDirError =
      errorOfCall([&] { parts_.files.requireWritable(parts_.workDir / "attempts"); });
  int64_t bytesLeft = kResultBytesPerPoll;
  for (const auto& watch : request.watches) {
    pollAttempt(watch, reply, bytesLeft);
    if (watch.runnerName && !reply.listError) tellLauncher(watch, reply.jobs);
  }
  return reply;
}

std::vector<Job> LoginNode::listOwnJobs(const Strings& runnerNames) {
  std::vector<Job> jobs = parts_.clusterJobs.list({});
  std::erase_if(jobs, [&](const Job& job) {
    const auto leasedTo = [&](const std::string& runnerName) {
      return job.isFromLauncher(runnerName);
    };
    return !job.name.starts_with(kTokenPrefix) && std::ranges::none_of(runnerNames, leasedTo);
  });
  return jobs;
}

void LoginNode::pollAttempt(const Watch& watch, PollReply& reply, int64_t& bytesLeft) {
  FolderSnapshot& snapshot = reply.folders[watch.token];
  const auto orReadError = [&](const auto& read) {
    try {
      read();
    } catch (const std::exception& error) {
      snapshot = {.readError = error.what()};
    }
  };

  std::optional<std::string> claimant;
  orReadError([&] { claimant = folderOf(watch.token).readClaim().value_or(Claim{}).job; });
  const auto pid = claimant ? claimant : watch.job;
  if (watch.detached && pid) append(reply.jobs, parts_.detachedJobs.list({{*pid, watch.token}}));
  if (claimant) orReadError([&] { snapshot = readFolder(watch, *claimant, bytesLeft); });
}

FolderSnapshot LoginNode::readFolder(const Watch& watch, const std::string& claimant,
                                     int64_t& bytesLeft) {
  const AttemptFolder folder = folderOf(watch.token);
  FolderSnapshot snapshot{.claimant = claimant,
                          .progress = folder.read<Progress>(folder.outcome())};
  snapshot.finished = snapshot.progress.has_value();
  // A damaged heartbeat is only a missing one: the next replaces it.
  if (!snapshot.finished) {
    snapshot.progress = wire::parse<Progress>(parts_.files.read(folder.progress()).value_or(""));
  }
  if (!snapshot.progress) return snapshot;

  const int64_t slotsDone = std::min(snapshot.progress->slotsDone, kMaxSlots);
  for (int64_t slot = watch.slotsCollected; slot < slotsDone; ++slot) {
    if (bytesLeft <= 0) {
      snapshot.holdsMoreResults = true;
      snapshot.finished = false;
      snapshot.progress->slotsDone = slot;
      break;
    }
    for (auto& file : readSlot(folder, slot)) {
      bytesLeft -= std::ssize(file.text);
      snapshot.results.push_back(std::move(file));
    }
  }
  return snapshot;
}

std::vector<SlotFile> LoginNode::readSlot(const AttemptFolder& folder, int64_t slot) {
  const auto entries = parts_.files.listBeneath(folder.path(), AttemptFolder::resultsName(slot));
  int64_t totalSize = 0;
  for (const auto& entry : entries) totalSize += entry.size;

  std::vector<SlotFile> files;
  for (const auto& entry : entries) {
    const fs::path path = entry.name;
    const int64_t conc = leadingInteger(path.parent_path().filename().string());
    files.push_back({.slot = slot, .conc = conc, .name = path.filename(), .size = entry.size});
    if (totalSize > kMaxResultBytes) continue;
    auto piece =
        parts_.files.readBeneath(folder.path(), entry.name, {0, static_cast<size_t>(entry.size)});
    if (!piece || std::ssize(piece->bytes) != entry.size) {
      throw std::runtime_error("cannot read " + (folder.path() / path).string() +
                               ": it is shorter than listed");
    }
    files.back().text = std::move(piece->bytes);
  }
  return files;
}

void LoginNode::tellLauncher(const Watch& watch, const std::vector<Job>& jobs) {
  LauncherJobs launched;
  for (const auto& job : jobs) {
    if (!job.isFromLauncher(*watch.runnerName, watch.since)) continue;
    if (job.isPending()) launched.waiting = true;
    if (job.log.starts_with('/')) launched.logs.push_back(job.log);
  }
  const fs::path file = folderOf(watch.token).launcherJobs();
  const std::string text = wire::toLine(launched);
  try {
    if (parts_.files.read(file) != text) parts_.files.write(file, text);
  } catch (const std::system_error&) {
    // The disk is full or the folder is not made yet. The next poll tries again.
  }
}

bool LoginNode::isStaged(const Submission& submission) {
  const auto& revision = submission.spec.revision;
  if (revision && !parts_.files.exists(folderOf(submission.spec.token).revision(*revision))) {
    return false;
  }
  return parts_.files.exists(submission.agent);
}

Receipt LoginNode::submit(const Submission& submission) {
  const Spec& spec = submission.spec;
  const AttemptFolder folder = folderOf(spec.token);
  parts_.files.makePrivateFolder(folder.path());
  if (const auto claim = folder.readClaim()) {
    return {.result = SubmitResult::Accepted, .job = claim->job};
  }
  if (!submission.secrets.empty()) {
    parts_.files.write(folder.secrets(), wire::toLine(submission.secrets));
  }
  parts_.files.write(folder.spec(), wire::toLine(spec));
  JobSystem& jobs =
      backendNamed(spec.backend.text).schedules() ? parts_.clusterJobs : parts_.detachedJobs;
  return jobs.submit({spec.token, folder, submission.agent, submission.arguments});
}

ErrorsByName LoginNode::cancel(const std::vector<Job>& jobs) {
  std::vector<Job> pending;
  std::vector<Job> running;
  std::vector<Job> detached;
  for (const auto& job : jobs) {
    auto& scheduled = job.isPending() ? pending : running;
    (job.detached ? detached : scheduled).push_back(job);
  }
  const Time deadline = parts_.clock() + kCancelTime;
  const auto hasTime = [&] { return parts_.clock() < deadline; };
  ErrorsByName errors;
  // Pending jobs go first: cancelling a running one would start them.
  errors.merge(cancelAll(parts_.clusterJobs, pending, hasTime));
  errors.merge(cancelAll(parts_.clusterJobs, running, hasTime));
  errors.merge(cancelAll(parts_.detachedJobs, detached, hasTime));
  return errors;
}

ErrorsByName LoginNode::revoke(const Strings& tokens) {
  ErrorsByName errors;
  for (const auto& token : tokens) {
    const auto error = errorOfCall([&] {
      const AttemptFolder folder = folderOf(token);
      folder.revoke();
      parts_.files.remove(folder.secrets());
    });
    if (error) errors[token] = *error;
  }
  return errors;
}

std::optional<Failure> LoginNode::explain(const std::string& token, const std::string& patterns) {
  int64_t offset = 0;
  const auto readPiece = [&] {
    auto piece = readFile(token, AttemptFolder::kLog, {offset, kMebibyte}).value_or(FilePiece{});
    offset += std::ssize(piece.bytes);
    return std::move(piece.bytes);
  };
  return explainLog(readPiece, Patterns(patterns));
}

std::vector<FileEntry> LoginNode::listFiles(const std::string& token) {
  return listAttemptFiles(parts_.files, folderOf(token).path());
}

std::optional<FilePiece> LoginNode::readFile(const std::string& token, const std::string& name,
                                             ByteRange range) {
  return readAttemptFile(parts_.files, folderOf(token).path(), name, range);
}

void LoginNode::discard(const std::string& token) { parts_.files.discard(folderOf(token).path()); }

void LoginNode::prune(const PruneRequest& request) {
  const auto discardOld = [&](const char* folderName, Duration age, const auto& isUnused) {
    const fs::path folder = parts_.workDir / folderName;
    for (const auto& entry : parts_.files.listFolder(folder)) {
      // What is being copied or deleted has a dot in its name, and may take long.
      const bool isOld = entry.age >= (contains(entry.name, '.') ? request.olderThan : age);
      const bool isLeftOver = entry.name.ends_with(kDiscardedSuffix);
      if (isOld && (isLeftOver || isUnused(entry.name))) parts_.files.discard(folder / entry.name);
    }
  };
  discardOld("revisions", request.revisionsOlderThan,
             [&](const std::string& name) { return !request.revisionsInUse.contains(name); });
  discardOld("agents", request.olderThan, [&](const std::string& name) {
    return !request.hasLiveAttempts && !request.agentsInUse.contains(name);
  });
  discardOld("attempts", request.olderThan, [](const std::string& /*name*/) { return false; });
  // Release 0.1 moved what it discarded to this folder.
  discardOld("trash", request.olderThan, [](const std::string& /*name*/) { return true; });
}

}  // namespace sweepd
