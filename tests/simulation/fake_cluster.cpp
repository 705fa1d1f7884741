#include "tests/simulation/fake_cluster.hpp"

#include "recipes/base/text.hpp"

namespace sweepd::simulation {
namespace {

constexpr int64_t kMinJobAgeMs = 300'000;

Strings optionOf(const Strings& arguments, const std::string& name) {
  for (const auto& argument : arguments) {
    if (argument.starts_with(name)) return split(argument.substr(name.size()), ',');
  }
  return {};
}

}  // namespace

FakeCluster::FakeCluster(int nodes) {
  for (int i = 1; i <= nodes; ++i) nodes_.push_back("node" + std::to_string(i));
}

std::string FakeCluster::pointOf(const Spec& spec, int64_t slot) {
  return spec.env.at("GITHUB_RUN_ID") + " " + spec.env.at("RECIPE_KEY") + " " + spec.env.at("TP") +
         " " + std::to_string(spec.steps.at(slot).conc);
}

Sighting FakeCluster::sight(const Folder& folder, int64_t fromSlot) const {
  Sighting sighting{.claimant = folder.claimant};
  if (folder.claimant.empty() || tornRead()) return sighting;
  sighting.progress = folder.progress;
  sighting.finished = folder.finished && now >= folder.visibleAt;
  if (folder.finished && !sighting.finished) {
    sighting.progress.slotsDone = 0;
    sighting.progress.failure = {};
  }
  for (int64_t slot = fromSlot; slot < sighting.progress.slotsDone; ++slot) {
    const int64_t conc = folder.spec.steps[slot].conc;
    const Json result{{"completed", folder.course.invalidResult ? 5 : 10},
                      {"num_prompts", 10},
                      {"total_output_tokens", 9},
                      {"output_throughput", 1},
                      {"total_token_throughput", conc}};
    sighting.results.push_back({slot, conc, "result.json", result.dump()});
  }
  return sighting;
}

Observation FakeCluster::poll(const PollRequest& request) {
  interleave();
  Observation seen{.listed = now >= controllerDownUntil,
                   .error = now >= controllerDownUntil ? "" : "Unable to contact slurm controller",
                   .clock = now};
  for (const auto& job : jobs) {
    if (seen.listed && job.listed && job.appearsAt <= now) seen.jobs.push_back(job.job);
  }
  for (const auto& watch : request.watches) {
    const auto folder = folders.find(watch.token);
    seen.sightings[watch.token] =
        folder == folders.end() ? Sighting{} : sight(folder->second, watch.slotsCollected);
  }
  interleave();
  return seen;
}

Receipt FakeCluster::submit(Submission submission, const std::string& /*arch*/) {
  interleave();
  Folder& folder = folders[submission.spec.token];
  if (!folder.claimant.empty()) return {Acceptance::Accepted, folder.claimant};
  folder.spec = submission.spec;
  if (now < controllerDownUntil) {
    return {Acceptance::Later, "", "Unable to contact slurm controller"};
  }
  const auto delay = lostReply();
  const std::string id = std::to_string(nextId_++);
  if (delay.value_or(0) >= 0) {
    jobs.push_back({{id, submission.spec.token, "PENDING", "Resources"},
                    submission.sbatchArguments,
                    now + delay.value_or(0)});
  }
  interleave();
  return delay ? Receipt{Acceptance::Unknown, "", "Socket timed out"}
               : Receipt{Acceptance::Accepted, id};
}

void FakeCluster::cancel(const Job& job) {
  interleave();
  if (now < controllerDownUntil) throw std::runtime_error("Unable to contact slurm controller");
  for (auto& known : jobs) {
    if (!known.listed || known.job.id != job.id || known.job.name != job.name ||
        known.job.ended()) {
      continue;
    }
    if (known.foreign) violations.push_back("a foreign job was cancelled: " + job.name);
    kill(known, "CANCELLED");
  }
  interleave();
}

void FakeCluster::revoke(const std::string& token) {
  interleave();
  if (folders.contains(token)) folders[token].revoked = true;
  interleave();
}

void FakeCluster::discard(const std::string& token) {
  if (folders.contains(token) && folders[token].running) {
    violations.push_back("the folder of a running agent was discarded: " + token);
  }
  folders.erase(token);
  interleave();
}

Failure FakeCluster::explain(const std::string& /*token*/, const std::string& /*patterns*/) {
  return {};
}

void FakeCluster::endJob(SlurmJob& job, const std::string& state) const {
  job.job.state = state;
  job.endedAt = now;
}

void FakeCluster::kill(SlurmJob& job, const std::string& state) {
  endJob(job, state);
  const auto found = folders.find(job.job.name);
  if (!job.claimed || found == folders.end() || !std::exchange(found->second.running, false) ||
      state == "NODE_FAIL") {
    return;
  }
  found->second.finished = found->second.progress.interrupted = true;
  found->second.progress.endedAt = now;
}

void FakeCluster::loseJobs(int count) {
  for (auto job = jobs.rbegin(); job != jobs.rend() && count-- > 0; ++job) {
    job->listed = false;
    if (job->job.pending()) endJob(*job, "CANCELLED");
    nextId_ = std::min<int64_t>(nextId_, std::stoll(job->job.id));
  }
}

void FakeCluster::addForeignJob(const std::string& name) {
  jobs.push_back(
      {.job = {std::to_string(nextId_++), name, "RUNNING"}, .appearsAt = now, .foreign = true});
}

void FakeCluster::start(SlurmJob& job) {
  const Strings excluded = optionOf(job.arguments, "--exclude=");
  const Strings required = optionOf(job.arguments, "--nodelist=");
  const auto node = std::ranges::find_if(nodes_, [&](const auto& name) {
    const bool busy = std::ranges::any_of(jobs, [&](const SlurmJob& other) {
      return other.job.state == "RUNNING" && contains(other.job.nodes, name);
    });
    return !busy && !contains(excluded, name) && (required.empty() || contains(required, name));
  });
  if (node == nodes_.end()) return;
  job.job.state = "RUNNING";
  job.job.nodes = {*node};
  const auto found = folders.find(job.job.name);
  if (found == folders.end() || found->second.revoked || !found->second.claimant.empty()) {
    return endJob(job, "COMPLETED");
  }
  Folder& folder = found->second;
  for (int64_t slot = 0; slot < std::ssize(folder.spec.steps); ++slot) {
    const std::string point = pointOf(folder.spec, slot);
    if (measured.contains(point)) {
      violations.push_back("a point with a valid result runs again: " + point);
    }
    for (const auto& [token, other] : folders) {
      for (int64_t theirs = other.progress.slotsDone;
           other.running && theirs < std::ssize(other.spec.steps); ++theirs) {
        if (pointOf(other.spec, theirs) == point) {
          violations.push_back("a point runs twice at once: " + point);
        }
      }
    }
  }
  job.claimed = folder.running = true;
  folder.claimant = job.job.id;
  folder.course = script(folder.spec, *node);
  folder.progress = {.beat = 1, .startedAt = now, .nodes = {*node}, .phases = {{"starting", now}}};
}

void FakeCluster::runAgent(SlurmJob& job, Folder& folder) {
  if (folder.revoked) return kill(job, "FAILED");
  Progress& progress = folder.progress;
  const Course& course = folder.course;
  const bool fails = course.failsAtMs >= 0 && now - progress.startedAt >= course.failsAtMs;
  const int64_t elapsed = fails ? course.failsAtMs - 1 : now - progress.startedAt;
  ++progress.beat;
  if (elapsed >= course.readyMs && !std::exchange(progress.ready, true)) {
    progress.phases.push_back({"benchmark", now});
  }
  for (int64_t& slot = progress.slotsDone; slot < std::ssize(folder.spec.steps) &&
                                           elapsed >= course.readyMs + (slot + 1) * course.stepMs;
       ++slot) {
    if (!course.invalidResult) measured[pointOf(folder.spec, slot)] = {folder.spec.token, slot};
  }
  const bool done = progress.slotsDone == std::ssize(folder.spec.steps);
  if (!done && !fails) return;
  if (!done) {
    progress.failure = course.failure;
    progress.failure.node = progress.nodes[0];
  }
  progress.endedAt = now;
  folder.running = false;
  folder.finished = true;
  folder.visibleAt = now + course.filesLateMs;
  endJob(job, done ? "COMPLETED" : "FAILED");
}

void FakeCluster::advance(int64_t milliseconds) {
  now += milliseconds;
  for (auto& job : jobs) {
    if (job.foreign && now - job.appearsAt > kMinJobAgeMs && !job.job.ended()) {
      endJob(job, "COMPLETED");
    }
    if (job.foreign || job.job.state != "RUNNING") continue;
    nodeMs += milliseconds;
    folders.contains(job.job.name) ? runAgent(job, folders[job.job.name]) : endJob(job, "FAILED");
  }
  std::erase_if(jobs, [&](const SlurmJob& job) {
    return job.job.ended() && now - job.endedAt > kMinJobAgeMs;
  });
  for (auto& job : jobs) {
    if (job.job.pending() && job.appearsAt <= now && now >= controllerDownUntil) start(job);
  }
}

}  // namespace sweepd::simulation
