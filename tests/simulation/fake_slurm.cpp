#include "tests/simulation/fake_slurm.hpp"

#include <algorithm>
#include <set>
#include "cluster/jobs/slurm_output.hpp"

namespace sweepd::simulation {
namespace {

/// Slurm's MinJobAge.
constexpr Duration kListedAfterEnd = 5min;
constexpr Duration kForeignJobLength = 5min;
/// The default `poll-interval`, and a turn at submitting.
constexpr Duration kLongestWithoutPoll = 6s;
constexpr auto kControllerIsDown = "Unable to contact slurm controller";

Strings optionOf(const AgentJob& job, const std::string& name) {
  const std::string prefix = "--" + name + "=";
  for (const auto& argument : job.arguments) {
    if (argument.starts_with(prefix)) return split(argument.substr(prefix.size()), ',');
  }
  return {};
}

/// Empty for the login node.
std::string partitionOf(const AgentJob& job) { return join(optionOf(job, "partition"), ","); }

Duration timeLimitOf(const AgentJob& job) {
  const Strings minutes = optionOf(job, "time");
  return minutes.empty() ? Duration::max() : std::chrono::minutes(std::stoll(minutes.front()));
}

}  // namespace

void FakeSlurm::requireController() const {
  if (world_.now < downUntil) throw std::runtime_error(kControllerIsDown);
}

std::vector<Job> FakeSlurm::list(const std::vector<KnownJob>& /*known*/) {
  submittingSinceList_ = {};
  requireController();
  for (auto& entry : entries) {
    if (std::exchange(entry.wasInFailedCancel, false) && !entry.job.hasEnded()) {
      world_.violations.push_back("another job's failed cancel spared " + entry.job.name);
    }
  }
  std::vector<Job> jobs;
  for (const auto& entry : entries) {
    if (!entry.isForgotten && entry.appearsAt <= world_.now) jobs.push_back(entry.job);
  }
  return jobs;
}

Receipt FakeSlurm::refuse(const std::string& error) const {
  return slurm::parseReceipt(
      {.code = 1,
       .errors = world_.notice() + "sbatch: error: Batch job submission failed: " + error});
}

void FakeSlurm::noteSubmission(const std::string& partition) {
  if (submittingSinceList_ > kLongestWithoutPoll) {
    world_.violations.emplace_back("submissions hold up the polls");
  }
  submittingSinceList_ += submitTime;
  world_.timeInCalls += submitTime;
  const bool isRefusedAtOnce =
      world_.now < drainedUntil[partition] && submitTime == Duration::zero();
  if (isRefusedAtOnce && ++refusals_[{partition, world_.now}] > 1) {
    world_.violations.emplace_back("a refusing pool does not back off");
  }
}

Receipt FakeSlurm::submit(const AgentJob& job) {
  noteSubmission(partitionOf(job));
  if (world_.now < downUntil) return refuse(kControllerIsDown);
  if (!nodes_.contains(partitionOf(job))) return refuse("Invalid partition name specified");
  if (world_.now < drainedUntil[partitionOf(job)]) {
    return refuse("Required partition not available (inactive or drain)");
  }
  Strings named = optionOf(job, "exclude");
  append(named, optionOf(job, "nodelist"));
  for (const auto& node : named) {
    if (!contains(listNodes(), node)) {
      return refuse("Invalid node name specified");
    }
  }

  const std::string id = std::to_string(nextId_++);
  const auto delay = world_.loseReply();
  if (!delay || *delay >= Duration::zero()) {
    entries.push_back({.job = {.id = id,
                               .name = job.token,
                               .state = JobState::Pending,
                               .reason = "Resources",
                               .detached = partitionOf(job).empty()},
                       .request = job,
                       .appearsAt = world_.now + delay.value_or(0s)});
  }
  if (delay) return refuse("Socket timed out on send/recv operation");
  Receipt receipt = slurm::parseReceipt({.code = 0, .output = id + "\n" + world_.notice()});
  if (receipt.job != id) world_.violations.emplace_back("a notice hid the job's id");
  return receipt;
}

void FakeSlurm::cancel(const std::vector<Job>& jobs) {
  requireController();
  const auto isNamed = [&](const Entry& entry) {
    return !entry.isForgotten && std::ranges::any_of(jobs, [&](const Job& job) {
      return job.id == entry.job.id && job.name == entry.job.name;
    });
  };
  const auto resists = [&](const Entry& entry) {
    return isNamed(entry) && world_.now < entry.resistsCancelUntil;
  };
  if (std::ranges::any_of(entries, resists)) {
    for (auto& entry : entries) {
      if (isNamed(entry) && !resists(entry)) entry.wasInFailedCancel = true;
    }
    throw std::runtime_error("scancel: error: Kill job error");
  }
  for (const auto& job : jobs) cancelOne(job);
}

void FakeSlurm::cancelOne(const Job& job) {
  for (auto& entry : entries) {
    if (entry.isForgotten || entry.job.hasEnded() || entry.job.id != job.id ||
        entry.job.name != job.name) {
      continue;
    }
    if (entry.isForeign) world_.violations.push_back("a foreign job was cancelled: " + job.name);
    kill(entry, JobState::Cancelled);
  }
}

Strings FakeSlurm::listNodes() {
  requireController();
  Strings all;
  for (const auto& [partition, nodes] : nodes_) append(all, nodes);
  return all;
}

ClusterReport FakeSlurm::report() {
  requireController();
  ClusterReport report;
  for (const auto& [partition, nodes] : nodes_) {
    for (const auto& node : nodes) {
      const NodeState state =
          world_.now < nodeDrainedUntil[node] ? NodeState::Drained : NodeState::Usable;
      report.nodes.push_back({.condition = {node, state},
                              .partition = partition,
                              .partitionIsUp = world_.now >= drainedUntil[partition],
                              .gres = "gpu:8"});
    }
  }
  return report;
}

void FakeSlurm::runAgents(Duration interval) {
  for (auto& entry : entries) {
    if (entry.isForeign && !entry.job.hasEnded() &&
        world_.now - entry.appearsAt > kForeignJobLength) {
      end(entry, JobState::Completed);
    }
    if (!entry.agent) continue;
    FakeAgent& agent = *entry.agent;
    if (isBenchmark(agent.spec())) nodeTime += interval;
    noteRunning(agent.spec(), interval);
    if (!files_.exists(agent.folder().spec())) {
      world_.violations.emplace_back("the folder of a running agent was discarded");
    }

    const FakeAgent::State state = agent.step(world_.now);
    recordResults(agent);
    if (state == FakeAgent::State::Running) {
      if (world_.now - entry.job.startedAt.value() >= timeLimitOf(entry.request))
        kill(entry, JobState::TimedOut);
      continue;
    }
    visibleAt[agent.folder().outcome()] = world_.now + agent.course().outcomeDelay;
    end(entry, state == FakeAgent::State::Completed ? JobState::Completed : JobState::Failed);
  }
  std::erase_if(entries, [&](const Entry& entry) {
    return entry.job.hasEnded() && world_.now - entry.endedAt > kListedAfterEnd;
  });
  std::erase_if(visibleAt, [&](const auto& outcome) { return outcome.second <= world_.now; });
}

void FakeSlurm::startPendingJobs() {
  if (world_.now < downUntil) return;
  for (auto& entry : entries) {
    if (!entry.job.isPending() || entry.appearsAt > world_.now) continue;
    if (const auto node = freeNodeFor(entry.request)) start(entry, *node);
  }
}

std::optional<std::string> FakeSlurm::freeNodeFor(const AgentJob& request) const {
  const Strings excluded = optionOf(request, "exclude");
  const Strings required = optionOf(request, "nodelist");
  for (const auto& node : nodes_.at(partitionOf(request))) {
    const bool isBusy = std::ranges::any_of(entries, [&](const Entry& entry) {
      return entry.agent && contains(entry.job.nodes, node);
    });
    const bool isDrained =
        nodeDrainedUntil.contains(node) && world_.now < nodeDrainedUntil.at(node);
    if (!isBusy && !isDrained && !contains(excluded, node) &&
        (required.empty() || contains(required, node))) {
      return node;
    }
  }
  return std::nullopt;
}

void FakeSlurm::start(Entry& entry, const std::string& node) {
  entry.job.state = JobState::Running;
  entry.job.nodes = {node};
  entry.job.startedAt = world_.now;
  const AttemptFolder folder(entry.request.folder.path(), files_);
  try {
    if (folder.isRevoked() || !folder.claim(entry.job.id)) return end(entry, JobState::Completed);
  } catch (const std::system_error&) {
    return end(entry, JobState::Failed);
  }
  const Spec spec = folder.read<Spec>(folder.spec()).value();
  if (isBenchmark(spec)) checkNotMeasuredTwice(spec);
  entry.agent.emplace(files_, folder.path(), spec, world_.courseOf(spec, node), node, world_.now);
}

void FakeSlurm::checkNotMeasuredTwice(const Spec& spec) {
  std::set<std::string> underWay;
  for (const auto& other : entries) {
    if (!other.agent || !isBenchmark(other.agent->spec())) continue;
    const Spec& theirs = other.agent->spec();
    for (int64_t slot = other.agent->slotsReported(); slot < std::ssize(theirs.steps); ++slot) {
      underWay.insert(pointIn(theirs, slot));
    }
  }
  for (int64_t slot = 0; slot < std::ssize(spec.steps); ++slot) {
    const std::string point = pointIn(spec, slot);
    if (world_.measured.contains(point)) {
      world_.violations.push_back("a point with a valid result runs again: " + point);
    }
    if (underWay.contains(point)) {
      world_.violations.push_back("a point runs twice at once: " + point);
    }
  }
}

void FakeSlurm::recordResults(const FakeAgent& agent) {
  if (!isBenchmark(agent.spec())) return;
  if (agent.course().flaw) {
    world_.flawed.insert(agent.spec().token);
    return;
  }
  const SweepId sweep(std::stoll(agent.spec().env.at("GITHUB_RUN_ID")));
  for (int64_t slot = 0; slot < agent.slotsReported(); ++slot) {
    world_.measured[pointIn(agent.spec(), slot)] = {agent.spec().token, slot, sweep};
  }
}

void FakeSlurm::kill(Entry& entry, JobState state) {
  if (entry.agent && state != JobState::NodeFailed) entry.agent->interrupt(world_.now);
  end(entry, state);
}

void FakeSlurm::end(Entry& entry, JobState state) const {
  static const std::map<JobState, std::string> words{
      {JobState::Completed, "COMPLETED"}, {JobState::Failed, "FAILED"},
      {JobState::Cancelled, "CANCELLED"}, {JobState::Preempted, "PREEMPTED"},
      {JobState::TimedOut, "TIMEOUT"},    {JobState::NodeFailed, "NODE_FAIL"}};
  entry.job.state = state;
  entry.job.stateText = words.at(state);
  entry.endedAt = world_.now;
  entry.agent.reset();
}

void FakeSlurm::forgetJobs(int64_t count) {
  for (auto entry = entries.rbegin(); entry != entries.rend() && count > 0; ++entry, --count) {
    entry->isForgotten = true;
    if (entry->job.isPending()) end(*entry, JobState::Cancelled);
    nextId_ = std::min<int64_t>(nextId_, std::stoll(entry->job.id));
  }
}

void FakeSlurm::addForeignJob(const std::string& name) {
  entries.push_back({.job = {.id = std::to_string(nextId_++), .name = name},
                     .appearsAt = world_.now,
                     .isForeign = true});
}

int64_t FakeSlurm::attemptsIn(const std::string& partition,
                              const std::optional<std::string>& account) const {
  std::set<std::string> tokens;
  for (const auto& entry : entries) {
    if (entry.isForeign || entry.job.hasEnded() || partitionOf(entry.request) != partition) {
      continue;
    }
    if (account && !contains(optionOf(entry.request, "account"), *account)) continue;
    // A duplicate, or a job whose claim is revoked, will only exit.
    const AttemptFolder folder(entry.request.folder.path(), files_);
    if (!folder.isRevoked() && (entry.agent || !folder.readClaim())) tokens.insert(entry.job.name);
  }
  return std::ssize(tokens);
}

bool FakeSlurm::hasOwnActiveJob() const {
  return std::ranges::any_of(
      entries, [](const Entry& entry) { return !entry.isForeign && !entry.job.hasEnded(); });
}

}  // namespace sweepd::simulation
