#include "cluster/site/site.hpp"

#include <fcntl.h>

#include <csignal>
#include <set>

#include "cluster/diagnose/diagnosis.hpp"
#include "cluster/site/slurm.hpp"

namespace sweepd {
namespace {

/// A detached agent is known by its pid and its token, as a Slurm job is.
bool agentRuns(const std::string& pid, const std::string& token) {
  return !pid.empty() &&
         readFile("/proc/" + pid + "/cmdline").value_or("").find("/" + token + '\0') !=
             std::string::npos;
}

class Site {
 public:
  Site(fs::path workDir, bool slurm) : workDir_(std::move(workDir)), slurm_(slurm) {}

  [[nodiscard]] AttemptFolder folder(const std::string& token) const {
    if (!token.starts_with(kTokenPrefix) || token.find('/') != std::string::npos) {
      throw std::invalid_argument("not a token: " + token);
    }
    return AttemptFolder(workDir_ / "attempts" / token);
  }

  /// Jobs are listed before folders are read, so a job that is gone has already left all it ever
  /// will.
  [[nodiscard]] Observation poll(const PollRequest& request) const {
    Observation seen{.listed = true, .clock = wallClockMs()};
    try {
      if (slurm_) seen.jobs = slurm::listJobs();
    } catch (const std::exception& error) {
      seen.listed = false;
      seen.error = error.what();
    }
    std::erase_if(seen.jobs, [&](const Job& job) {
      return !job.name.starts_with(kTokenPrefix) &&
             std::ranges::none_of(request.runnerNames,
                                  [&](const auto& name) { return job.belongsTo(name, 0); });
    });
    for (const auto& watch : request.watches) {
      const AttemptFolder attempt = folder(watch.token);
      Sighting& sighting = seen.sightings[watch.token];
      sighting.claimant = attempt.claimant().value_or(Claim{}).job;
      if (const std::string pid = sighting.claimant.empty() ? watch.job : sighting.claimant;
          watch.detached && !pid.empty()) {
        seen.jobs.push_back({.id = pid,
                             .name = watch.token,
                             .state = agentRuns(pid, watch.token) ? "RUNNING" : "COMPLETED",
                             .detached = true});
      }
      if (!sighting.claimant.empty()) readFolder(attempt, watch, sighting);
      if (seen.listed && !watch.runnerName.empty()) tellLauncher(attempt, watch, seen.jobs);
    }
    return seen;
  }

  [[nodiscard]] Receipt submit(const Submission& submission) const {
    const AttemptFolder attempt = folder(submission.spec.token);
    fs::create_directories(attempt.path());
    fs::permissions(attempt.path(), fs::perms::owner_all);
    if (const auto claim = attempt.claimant()) return {Acceptance::Accepted, claim->job};
    if (!submission.secrets.empty()) writeAtomically(attempt.secrets(), toWire(submission.secrets));
    writeAtomically(attempt.spec(), toWire(submission.spec));
    if (submission.spec.underSlurm) return slurm::submit(submission, attempt);
    const Finished started = runCommand(
        {{submission.agent, "detach", attempt.path()}, slurm::cleanEnvironment()}, 60'000);
    if (!started.ok()) return {Acceptance::Unknown, "", started.complaint()};
    return {Acceptance::Accepted, started.output.substr(0, started.output.find('\n'))};
  }

  static void cancel(const Job& job) {
    if (!job.detached) return slurm::cancel(job);
    if (agentRuns(job.id, job.name)) kill(std::stoi(job.id), SIGTERM);
  }

  /// Deleting a large tree from shared storage is slow, so it is moved aside and deleted in the
  /// background.
  void discard(const fs::path& path) const {
    const fs::path trash = workDir_ / "trash";
    fs::create_directories(trash);
    std::error_code missing;
    const fs::path aside =
        trash / (path.filename().string() + "-" + std::to_string(steadyClockMs()));
    fs::rename(path, aside, missing);
    if (!missing) {
      runCommand(
          {{"sh", "-c", R"((rm -rf "$1" || { chmod -R u+w "$1"; rm -rf "$1"; }) >/dev/null 2>&1 &)",
            "sh", aside}},
          10'000);
    }
  }

  /// Discards the revisions and agents that nothing uses any more.
  void prune(const std::set<std::string>& wanted, int64_t olderThanMs) const {
    for (const auto* kind : {"revisions", "agents", "trash"}) {
      std::error_code missing;
      std::vector<fs::path> unused;
      for (const auto& entry : fs::directory_iterator(workDir_ / kind, missing)) {
        const auto age = fs::file_time_type::clock::now() - entry.last_write_time(missing);
        if (!wanted.contains(entry.path().filename()) &&
            age > std::chrono::milliseconds(olderThanMs)) {
          unused.push_back(entry.path());
        }
      }
      for (const auto& path : unused) discard(path);
    }
  }

 private:
  static void readFolder(const AttemptFolder& attempt, const Watch& watch, Sighting& sighting) {
    auto progress = readWire<Progress>(attempt.outcome());
    sighting.finished = progress.has_value();
    sighting.progress =
        progress ? *progress : readWire<Progress>(attempt.progress()).value_or(Progress{});
    for (int64_t slot = watch.slotsCollected;
         slot < std::min<int64_t>(sighting.progress.slotsDone, 10'000); ++slot) {
      std::error_code missing;
      for (const auto& entry : fs::recursive_directory_iterator(attempt.results(slot), missing)) {
        const Fd file =
            openBeneath(attempt.path(), entry.path().lexically_relative(attempt.path()));
        if (!file.valid()) continue;
        sighting.results.push_back(
            {slot, std::strtoll(entry.path().parent_path().filename().c_str(), nullptr, 10),
             entry.path().filename(), readRange(file.get(), 0, size_t{64} << 20U)});
      }
    }
  }

  static void tellLauncher(const AttemptFolder& attempt, const Watch& watch,
                           const std::vector<Job>& jobs) {
    LauncherJobs known;
    for (const auto& job : jobs) {
      if (!job.belongsTo(watch.runnerName, watch.since)) continue;
      known.waiting = known.waiting || job.pending();
      if (job.log.starts_with('/')) known.logs.push_back(job.log);
    }
    std::error_code missing;
    if (fs::is_directory(attempt.path(), missing) &&
        readFile(attempt.launcherJobs()) != toWire(known)) {
      writeAtomically(attempt.launcherJobs(), toWire(known));
    }
  }

  fs::path workDir_;
  bool slurm_;
};

}  // namespace

std::vector<FileEntry> listAttemptFiles(const fs::path& folder) {
  std::vector<FileEntry> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error);
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    const std::string name = entry->path().lexically_relative(folder);
    if (name == "workspace") entry.disable_recursion_pending();
    const bool wanted = name == "job.log" || name == "spec.json" || name == "outcome.json" ||
                        name.starts_with("results/") || name.starts_with("artifacts/");
    if (const Fd file = wanted ? openBeneath(folder, name) : Fd(); file.valid()) {
      files.push_back({name, fileSize(file.get())});
    }
  }
  std::ranges::sort(files, {}, &FileEntry::name);
  return files;
}

FilePiece readAttemptFile(const fs::path& folder, const std::string& name, int64_t offset,
                          size_t length) {
  const bool shown = !name.starts_with('.') && !name.starts_with("workspace");
  const Fd file = shown ? openBeneath(folder, name) : Fd();
  return file.valid() ? FilePiece{fileSize(file.get()), readRange(file.get(), offset, length)}
                      : FilePiece{};
}

Json serveSite(const Json& request) {
  const Site site(request.at("workDir").get<std::string>(), request.at("slurm"));
  const std::string op = request.at("op");
  if (op == "poll") return site.poll(request.at("poll"));
  if (op == "submit") return site.submit(request.at("submission"));
  if (op == "cancel") {
    Site::cancel(request.at("job"));
    return nullptr;
  }
  if (op == "prune") {
    site.prune(request.at("wanted"), request.at("olderThanMs"));
    return nullptr;
  }
  const AttemptFolder attempt = site.folder(request.at("token"));
  if (op == "list") return listAttemptFiles(attempt.path());
  if (op == "read") {
    return readAttemptFile(attempt.path(), request.at("name"), request.at("offset"),
                           request.at("length"));
  }
  if (op == "explain") {
    return explainLog(openBeneath(attempt.path(), "job.log").get(),
                      Patterns(request.at("patterns")));
  }
  if (op == "revoke") {
    attempt.revoke();
    std::error_code missing;
    fs::remove(attempt.secrets(), missing);
  } else if (op == "discard") {
    site.discard(attempt.path());
  } else {
    throw std::invalid_argument("unknown operation " + op);
  }
  return nullptr;
}

}  // namespace sweepd
