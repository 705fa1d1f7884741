#include "cluster/agent/run/attempt.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <thread>

#include "cluster/agent/decide/service_startup.hpp"
#include "cluster/agent/node/checks.hpp"
#include "cluster/agent/run/hold.hpp"
#include "cluster/agent/run/journal.hpp"
#include "cluster/agent/run/meters.hpp"
#include "cluster/agent/run/recipe_files.hpp"
#include "cluster/agent/run/recipe_nodes.hpp"
#include "cluster/agent/run/survey.hpp"
#include "cluster/agent/run/workers.hpp"
#include "cluster/agent/run/workspace.hpp"
#include "cluster/diagnose/diagnosis.hpp"
#include "cluster/process/clock.hpp"
#include "cluster/process/environment.hpp"
#include "cluster/process/family.hpp"
#include "cluster/process/limits.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::agent {
namespace {

/// Unwinds to the teardown. Without a failure, the attempt was told to stop.
struct Abort {
  std::optional<Failure> failure;
};

/// The agent itself writes only to work-dir.
Failure failureOf(const std::exception& error, const NodeChecks& checks) {
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  const int code = system == nullptr ? 0 : system->code().value();
  if (code != ENOSPC && code != EDQUOT) return {Cause::Unknown, Blame::Transient, error.what()};
  const bool isOwnDisk = code == ENOSPC && !checks.workDirIsShared;
  return {Cause::DiskFull, isOwnDisk ? Blame::Node : Blame::Transient, error.what()};
}

/// The I/O around the state machines of agent/decide.
class AttemptRun {
 public:
  AttemptRun(const AttemptFolder& folder, Spec spec)
      : folder_(folder),
        spec_(std::move(spec)),
        backend_(backendNamed(spec_.backend.text)),
        journal_(folder),
        workers_(spec_, allocation_) {}

  bool run() {
    Progress& progress = journal_.progress();
    try {
      prepare();
      startServices();
      Meters meters(spec_, workers_, [this] { wait(200ms); });
      for (size_t i = 0; i < spec_.steps.size(); ++i) runStep(i, meters);
    } catch (const Abort& abort) {
      progress.failure = abort.failure;
      progress.interrupted = !abort.failure;
    } catch (const std::exception& error) {
      progress.failure = failureOf(error, spec_.checks);
    }
    const bool succeeded = !progress.failure && !progress.interrupted;
    if (!succeeded) completeFailure();
    tearDown(succeeded);
    return succeeded;
  }

 private:
  void prepare() {
    journal_.enter(phases::kPrepare);
    Strings& reportedNodes = journal_.progress().nodes;
    for (const auto& [name, address] : backend_.allocatedNodes(spec_.nodes)) {
      allocation_.nodes.push_back({name, address});
      if (!contains(reportedNodes, name)) reportedNodes.push_back(name);
    }
    journal_.beat();

    allocation_.secrets = folder_.read<Environment>(folder_.secrets()).value_or(Environment{});
    fs::remove(folder_.secrets());
    for (const auto& name : spec_.inheritedSecrets)
      allocation_.secrets[name] = currentEnvironment()[name];
    workspace_ = std::make_unique<Workspace>(folder_, spec_, allocation_.secrets);
    allocation_.workspace = workspace_->root();
    if (!spec_.devices.empty()) awaitDevices();
    if (spec_.survey) return survey();
    if (spec_.gpusPerNode > 0) checkNodes();
    if (spec_.recipe) prepareRecipe(*spec_.recipe);
    workspace_->writeFiles(spec_.files);
  }

  void survey() {
    const auto explain = [this](const WorkerHandle& worker) {
      return explainLostWorker(worker).message;
    };
    const auto nodes = surveyNodes(
        spec_, workers_, [this] { wait(200ms); }, explain);
    fs::create_directories(folder_.artifacts());
    writeAtomically(folder_.path() / kSurveyFile, wire::toLine(nodes));
  }

  void prepareRecipe(const RecipeSpec& recipe) {
    allocation_.scratch = "/tmp/" + spec_.token;
    allocation_.folders = makeRecipeFolders(recipe, workspace_->root());
    mountModel(recipe);
    spec_.env = withSettings(recipe, workspace_->root(), spec_.env);
    RecipeNodes& nodes = recipeNodes_.emplace(spec_, recipe, workers_, [this] { wait(200ms); });
    if (const auto trouble = nodes.prepare()) {
      throw Abort{locate(trouble->failure, *trouble->keeper)};
    }
    resolvePlaceholders(spec_, withAllocation(nodes.facts(), recipe, allocation_));
  }

  void mountModel(const RecipeSpec& recipe) {
    if (const auto copy = commonModelCopy(allocation_)) {
      allocation_.folders[recipe_paths::kModel] = *copy;
      return;
    }
    const Strings& places = spec_.checks.modelCopies;
    const std::string lack = places.empty()
                                 ? "the pool has no `model-paths` or `models`"
                                 : "not every node has the model in one of " + join(places, ", ");
    if (recipe.needsModelCopy) {
      throw Abort{
          Failure{Cause::ModelMissing, Blame::Recipe, "the recipe reads /model, and " + lack}};
    }
    say(fmt::format("the engines get {} from the Hub, since {}", recipe.modelId, lack));
  }

  void keepPower() {
    if (!recipeNodes_ || !spec_.recipe || spec_.recipe->powered.empty()) return;
    writePowerPackage(*spec_.recipe, recipeNodes_->finishSampling(), workspace_->root());
  }

  /// Where no scheduler hands out GPUs, agents lease them from each other.
  void awaitDevices() {
    const auto needed = static_cast<size_t>(spec_.nodes * spec_.gpusPerNode);
    // Two agents that wait equally long would keep taking a part each.
    const Duration ownPause = 20ms + Duration(getpid() % 100);
    while (!(deviceLease_ = leaseDevices(spec_.devicePool, spec_.devices, needed))) wait(ownPause);
    for (size_t i = 0; i < needed; ++i) {
      allocation_.nodes[i / spec_.gpusPerNode].devices.push_back(deviceLease_->devices[i]);
    }
  }

  void checkNodes() {
    std::vector<const WorkerHandle*> checks;
    for (size_t node = 0; node < allocation_.nodes.size(); ++node) {
      checks.push_back(&workers_.start(workers_.orders().forNodeCheck(node)));
    }
    const auto hasEnded = [](const WorkerHandle* check) { return check->state().hasEnded(); };
    while (!std::ranges::all_of(checks, hasEnded)) wait(200ms);
    const auto hasPassed = [](const WorkerHandle* check) {
      return !check->state().isLost() && !check->state().report.log.finding;
    };
    for (size_t node = 0; node < checks.size(); ++node) {
      const WorkerState& check = checks[node]->state();
      if (!hasPassed(checks[node])) {
        Failure failure = locate(check.report.log.finding, *checks[node]);
        const bool lacksMountAlone =
            failure.message.starts_with(kCannotMount) && checks.size() > 1 &&
            std::ranges::count_if(checks, hasPassed) + 1 == std::ssize(checks);
        if (lacksMountAlone) failure.blame = Blame::Node;
        if (failure.blame == Blame::Node && !check.isLost()) failure.proof = NodeProof::FailedCheck;
        throw Abort{failure};
      }
      allocation_.nodes[node].modelPath = check.report.modelPath;
    }
  }

  void startServices() {
    if (spec_.processes.empty()) return;
    journal_.enter(phases::kStarting);
    ServiceStartup startup(spec_.processes, steadyClock());
    drive([&] { return startup.step({steadyClock(), workers_.serviceStates()}); });
  }

  void runStep(size_t index, Meters& meters) {
    const StepSpec& step = spec_.steps[index];
    if (index > 0 && !spec_.reset.empty()) runPart(step, StepPart::Reset);
    workspace_->clearResults(step);
    meters.begin();
    runPart(step, StepPart::Client);
    const EnergyLog energy = meters.finish();
    keepPower();
    if (!step.process.empty()) runPart(step, StepPart::Process);
    if (const auto failure = workspace_->keepResults(step)) throw Abort{failure};
    if (!energy.empty()) workspace_->keepEnergyLog(step, energy);

    const bool endsItsSlot =
        index + 1 == spec_.steps.size() || spec_.steps[index + 1].slot != step.slot;
    if (endsItsSlot) journal_.progress().slotsDone = step.slot + 1;
  }

  void runPart(const StepSpec& step, StepPart part) {
    const Measurement::Plan plan = planCommand(spec_, step, part, ++commandsRun_);
    command_ = &workers_.start(workers_.orders().forCommand(step, plan));
    if (plan.ready.wanted) journal_.enter(phases::kStarting);
    Measurement measurement(plan, steadyClock());
    drive([&] { return measurement.step(observeCommand(step)); });
  }

  Observation observeCommand(const StepSpec& step) {
    const WorkerState& command = command_->state();
    const bool resultIsDue = command.hasEnded() || command.report.server.stoppedListening;
    if (spec_.submitsJobs) followLauncherJobs();
    // An agentic client runs AIPerf itself, and only the row that it makes of that counts.
    if (command.hasEnded() && !isAgentic()) workspace_->adoptClientFile(step);
    if (resultIsDue && spec_.recipe) {
      gatherResults(workspace_->root(), step.env.at("RESULT_FILENAME"));
    }
    return {.now = steadyClock(),
            .services = workers_.serviceStates(),
            .command = &command,
            .launcherJobsWait = launcherJobs_.waiting,
            .leftNoResult = resultIsDue && workspace_->lacksResults(step)};
  }

  [[nodiscard]] bool isAgentic() const {
    return spec_.env.contains("IS_AGENTIC") && spec_.env.at("IS_AGENTIC") == "1";
  }

  void followLauncherJobs() {
    const Strings knownLogs = launcherJobs_.logs;
    try {
      launcherJobs_ = folder_.read<LauncherJobs>(folder_.launcherJobs()).value_or(LauncherJobs{});
    } catch (const std::runtime_error&) {
      // What was last read still holds.
    }
    if (launcherJobs_.logs != knownLogs) command_->signal({.moreLogs = launcherJobs_.logs});
  }

  void drive(const std::function<Actions()>& nextStep) {
    while (true) {
      const Actions actions = nextStep();
      for (const auto& start : actions.starts) workers_.startService(start);
      if (actions.confirmation) workers_.signalServices({.confirmation = *actions.confirmation});
      recordProgress(actions);
      if (actions.fault) {
        failedWorker_ = &workerOf(*actions.fault);
        throw Abort{locate(*actions.fault)};
      }
      if (actions.done) return;
      wait(actions.wait);
    }
  }

  void recordProgress(const Actions& actions) {
    Progress& progress = journal_.progress();
    for (const auto& phase : actions.phases) journal_.enter(phase);
    if (actions.port) progress.port = actions.port;
    if (actions.beginsMeasuring) progress.measuring = true;
    if (actions.advancing) progress.advancing = *actions.advancing;
    if (actions.clientLastLines) progress.clientLastLines = *actions.clientLastLines;
    if (actions.survivedFault) progress.serverFault = locate(*actions.survivedFault);
    if (actions.probeAnswer) progress.probeAnswer = actions.probeAnswer;
    if (!actions.readiness) return;
    progress.probeAnswer.reset();
    progress.ready = actions.readiness->proven;
    progress.simulated = actions.readiness->simulated;
    if (progress.ready) {
      say(progress.port ? fmt::format("ready on port {}", *progress.port) : "ready");
    }
  }

  void wait(Duration longest) {
    journal_.beat();
    if (journal_.isRevoked() || stopRequested()) throw Abort{};
    const bool isOverTime = spec_.timeLimit > 0s && steadyClock() - startedAt_ > spec_.timeLimit;
    if (isOverTime) {
      throw Abort{Failure{.cause = Cause::SlurmAbort,
                          .blame = Blame::Recipe,
                          .message = "the pool's time limit passed",
                          .advancing = journal_.progress().advancing}};
    }
    workers_.readReports(longest);
  }

  [[nodiscard]] Failure locate(const Fault& fault) const {
    return locate(fault.failure, workerOf(fault));
  }

  [[nodiscard]] const WorkerHandle& workerOf(const Fault& fault) const {
    return fault.service ? workers_.service(*fault.service) : *command_;
  }

  [[nodiscard]] Failure locate(const std::optional<Failure>& reported,
                               const WorkerHandle& worker) const {
    Failure failure = reported ? *reported : explainLostWorker(worker);
    failure.node = worker.node();
    return failure;
  }

  /// It fell with srun or the container, whose words are in the job's log.
  [[nodiscard]] Failure explainLostWorker(const WorkerHandle& worker) const {
    const Fd log(open(folder_.log().c_str(), O_RDONLY | O_CLOEXEC));
    const auto readPiece = [&] {
      std::string piece;
      readAvailable(log.get(), piece);
      return piece;
    };
    Failure failure = explainLog(readPiece, Patterns(spec_.patterns)).value_or(Failure{});
    failure.message = "lost contact with " + worker.state().name;
    if (!failure.line.empty()) failure.message += ": " + failure.line;
    return failure;
  }

  void completeFailure() {
    Progress& progress = journal_.progress();
    // A scheduler signals every process at once; ours may arrive just after a child has died of it.
    if (backend_.schedules()) std::this_thread::sleep_for(100ms);
    if (stopRequested()) progress.interrupted = true;
    if (progress.interrupted) say("told to stop");
    if (!progress.failure) return;

    Failure& failure = *progress.failure;
    if (!failure.phase || phases::showsServerIsUp(*failure.phase)) failure.phase = journal_.phase();
    if (failure.cause == Cause::DiskFull && namesSharedFolder(failure.line)) {
      failure.blame = Blame::Transient;
    }
    if (!failure.node && !progress.nodes.empty()) failure.node = progress.nodes.front();
    if (!progress.interrupted) say(fmt::format("failed ({}): {}", failure.cause, failure.message));
  }

  [[nodiscard]] bool namesSharedFolder(const std::string& line) const {
    Strings folders = spec_.checks.caches;
    std::erase_if(folders, std::not_fn(isOnSharedStorage));
    if (spec_.checks.workDirIsShared) folders.push_back(folder_.workspace());
    if (spec_.checks.workDirIsShared && spec_.container.runtime) {
      folders.push_back(spec_.container.workspace + "/");
    }
    return std::ranges::any_of(folders,
                               [&](const std::string& folder) { return mentions(line, folder); });
  }

  [[nodiscard]] Duration graceToStop(bool succeeded) const {
    // A launcher has jobs of its own to cancel.
    if (spec_.submitsJobs) return 10s;
    return succeeded ? 3000ms : 700ms;
  }

  void tearDown(bool succeeded) {
    journal_.enter(phases::kTeardown);
    // Saves the verdict and the finished slots first, in case the teardown itself is cut short.
    journal_.beat();
    workers_.stopAll({.stop = true, .logsProcesses = !succeeded, .grace = graceToStop(succeeded)});
    const auto hold = prepareHold();
    if (!hold) deviceLease_.reset();
    if (workspace_) workspace_->keepArtifacts();
    if (hold) journal_.progress().heldUntil = wallClock() + *hold;
    journal_.close();
    if (hold) holdAllocation(folder_, journal_, *hold);
  }

  /// Gives its length, if there is to be one.
  std::optional<Duration> prepareHold() {
    const Progress& progress = journal_.progress();
    if (!spec_.hold || !progress.failure || progress.interrupted || !workspace_)
      return std::nullopt;
    try {
      offerShell(folder_, spec_, allocation_, orderForShell(*progress.failure));
    } catch (const std::system_error& error) {
      say(fmt::format("the allocation cannot be kept: {}", error.what()));
      return std::nullopt;
    }
    return spec_.hold;
  }

  [[nodiscard]] PlacedOrder orderForShell(const Failure& failure) const {
    if (failedWorker_ == nullptr) {
      const auto& nodes = allocation_.nodes;
      const auto node = std::ranges::find(nodes, failure.node.value_or(""), &Node::name);
      return workers_.orders().forShell(node == nodes.end() ? 0 : node - nodes.begin());
    }
    PlacedOrder placed = workers_.orderOf(*failedWorker_);
    if (placed.program) return placed;
    for (const auto& [name, port] : failedWorker_->state().report.ports)
      placed.order.env[name] = std::to_string(port);
    return placed;
  }

  AttemptFolder folder_;
  Spec spec_;
  const Backend& backend_;
  SteadyTime startedAt_ = steadyClock();
  Journal journal_;
  Allocation allocation_;
  std::unique_ptr<Workspace> workspace_;
  std::optional<DeviceLease> deviceLease_;
  Workers workers_;
  std::optional<RecipeNodes> recipeNodes_;
  WorkerHandle* command_ = nullptr;
  const WorkerHandle* failedWorker_ = nullptr;
  int64_t commandsRun_ = 0;
  LauncherJobs launcherJobs_;
};

Spec readSpec(const AttemptFolder& folder) {
  auto spec = folder.read<Spec>(folder.spec());
  if (!spec) {
    throw std::runtime_error(
        fmt::format("cannot read {}; is work-dir visible on this node?", folder.spec().string()));
  }
  if (spec->format > kFolderFormat) {
    throw std::runtime_error(
        fmt::format("the spec has format {}, which is newer than this agent", spec->format));
  }
  return std::move(*spec);
}

}  // namespace

int runAttempt(const AttemptFolder& folder) {
  adoptOrphans();
  catchStopSignals();
  allowLockingMemory();
  Spec spec = readSpec(folder);
  if (!folder.claim(backendNamed(spec.backend.text).ownJobId())) {
    say("the attempt is claimed already, so this job exits");
    return 0;
  }
  return AttemptRun(folder, std::move(spec)).run() ? 0 : 1;
}

}  // namespace sweepd::agent
