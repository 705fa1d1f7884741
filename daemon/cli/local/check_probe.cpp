#include "daemon/cli/local/check_probe.hpp"

#include <future>
#include <thread>
#include "api/http/signing.hpp"
#include "cluster/process/clock.hpp"
#include "cluster/process/family.hpp"
#include "cluster/transport/remote_site.hpp"
#include "daemon/app/host.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/dispatch/images.hpp"
#include "daemon/dispatch/import_job.hpp"
#include "daemon/dispatch/pool_spec.hpp"
#include "daemon/policy/survey_findings.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::cli {
namespace {

/// Most of it is for unpacking the image.
constexpr Duration kProbeLimit = 20min;

/// The job did not start in time, which says nothing of the pool.
struct StillQueued : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct JobRefused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string newProbeToken() { return fmt::format("{}probe-{}", kTokenPrefix, randomHex(8)); }

/// One job, which is cancelled and its folder removed however this ends.
class OneOffJob {
 public:
  OneOffJob(Site& site, const Cluster& cluster, Submission submission)
      : site_(site),
        cluster_(cluster),
        submission_(std::move(submission)),
        watch_{.token = submission_.spec.token,
               .detached = !backendNamed(submission_.spec.backend.text).schedules()} {}
  OneOffJob(const OneOffJob&) = delete;
  OneOffJob& operator=(const OneOffJob&) = delete;
  ~OneOffJob() {
    try {
      if (watch_.job && !isFinished_) {
        const auto errors = site_.cancel(
            {Job{.id = *watch_.job, .name = watch_.token, .detached = watch_.detached}});
        if (!errors.empty()) throw std::runtime_error(errors.begin()->second);
      }
      site_.discard(watch_.token);
    } catch (const std::exception& error) {
      printNotice(fmt::format("warning: the job {} may be left: {}", watch_.token, error.what()));
    }
  }

  /// Throws unless it succeeds.
  void run(Duration longestQueue) {
    const Receipt receipt = site_.submit(submission_);
    if (receipt.result != SubmitResult::Accepted) {
      throw JobRefused("its job was refused: " + receipt.error);
    }
    watch_.job = receipt.job;
    const SteadyTime start = steadyClock();
    SteadyTime lastSeen = start;
    while (!stopRequested()) {
      std::this_thread::sleep_for(std::clamp<Duration>((steadyClock() - start) / 10, 200ms, 5s));
      PollReply reply = site_.poll({.watches = {watch_}});
      if (const FolderSnapshot& folder = reply.folders[watch_.token]; folder.finished) {
        return conclude(folder.progress.value_or(Progress{}));
      }
      const auto job = std::ranges::find(reply.jobs, watch_.token, &Job::name);
      const bool isActive = job != reply.jobs.end() && !job->hasEnded();
      if (isActive) lastSeen = steadyClock();
      if (isActive && job->isPending() && lastSeen - start > longestQueue) {
        throw StillQueued(job->reason);
      }
      if (steadyClock() - lastSeen > cluster_.settleTime) {
        throw std::runtime_error(
            "its job ended without a word; is `work-dir` visible on the nodes, and is `arch` "
            "right?");
      }
    }
    throw std::runtime_error("it was interrupted");
  }

 private:
  void conclude(const Progress& outcome) {
    isFinished_ = true;
    if (outcome.failure) {
      throw std::runtime_error(outcome.failure->message +
                               (mentions(outcome.failure->message, outcome.failure->line)
                                    ? ""
                                    : ": " + outcome.failure->line));
    }
    if (outcome.interrupted) throw std::runtime_error("its job was stopped");
  }

  Site& site_;
  const Cluster& cluster_;
  Submission submission_;
  Watch watch_;
  bool isFinished_ = false;
};

/// A whole node where the pool's jobs get one, and else the smallest share.
int64_t gpusOfProbe(const Pool& pool) { return pool.exclusive ? pool.gpusPerNode : 1; }

Submission probeJob(const Config& config, const Pool& pool, const std::string& image,
                    int64_t nodes) {
  const Layout layout{.nodes = nodes, .gpusPerNode = gpusOfProbe(pool)};
  Spec spec{.token = newProbeToken(),
            .timeLimit = kProbeLimit,
            .env = pool.caches,
            .patterns = config.patterns};
  overlay(spec.env, pool.env);
  addPoolSettings(config, pool, layout, spec);
  spec.container.workspace = pool.container.workspace;
  spec.container.image = imageFileOn(pool, image).value_or("");
  addMountChecks(spec);
  SurveyRequest request{.paths = pool.models,
                        .programs = {"bash", pool.resultsPython(), "etcd", "nats-server"},
                        .networkInterface = pool.networkInterface};
  request.paths.emplace_back("/tmp");
  for (const auto& [model, path] : pool.modelPaths) request.paths.push_back(path);
  spec.survey = std::move(request);
  if (image.empty()) spec.container.runtime.reset();

  JobRequest job = pool.jobRequest(layout.nodes, layout.gpusPerNode);
  job.timeLimit = std::min(kProbeLimit, pool.timeLimit);
  return {
      .spec = std::move(spec), .arguments = pool.backend->submitArguments(job), .arch = pool.arch};
}

void importImage(Site& site, const Config& config, const Pool& pool, const std::string& image,
                 Duration longestQueue) {
  Spec spec = importSpec(config, pool, image, newProbeToken());
  spec.env["IMPORT_JOB_OPTIONS"] +=
      fmt::format("\n--immediate={}", std::max<int64_t>(5, longestQueue / 1s));
  try {
    OneOffJob(site, *config.cluster(pool.cluster), {.spec = spec}).run(longestQueue);
  } catch (const std::runtime_error& error) {
    if (mentions(error.what(), "Requested nodes are busy")) {
      throw StillQueued("for a node to import the image on");
    }
    throw;
  }
}

std::vector<NodeSurvey> runSurvey(Site& site, const Cluster& cluster, const Submission& submission,
                                  Duration longestQueue) {
  OneOffJob job(site, cluster, submission);
  job.run(longestQueue);
  const auto file = site.readFile(submission.spec.token, kSurveyFile, {0, kMebibyte});
  auto nodes = wire::parse<std::vector<NodeSurvey>>(file.value_or(FilePiece{}).bytes);
  if (!nodes) throw std::runtime_error("its job left no report");
  return std::move(*nodes);
}

std::vector<NodeSurvey> surveyPool(const Config& config, const Pool& pool, const std::string& image,
                                   Duration longestQueue) {
  const Cluster& cluster = *config.cluster(pool.cluster);
  const auto site = connectSite(accessTo(config, cluster));
  if (!image.empty() && imageFileOn(pool, image) != image) {
    importImage(*site, config, pool, image, longestQueue);
  }
  const auto onNodes = [&](int64_t nodes, Duration queue) {
    return runSurvey(*site, cluster, probeJob(config, pool, image, nodes), queue);
  };
  if (!pool.isScheduled() || pool.nodes == 1) return onNodes(1, longestQueue);

  const std::string notice =
      "two nodes of " + pool.name + " cannot be had, so their network is not probed";
  try {
    return onNodes(2, longestQueue);
  } catch (const JobRefused&) {
    printNotice(notice);
    return onNodes(1, longestQueue);
  } catch (const StillQueued&) {
    printNotice(notice);
    return onNodes(1, std::min<Duration>(longestQueue, 1min));
  }
}

void reportSurvey(const Pool& pool, const std::vector<NodeSurvey>& nodes, const PoolNeeds& needs,
                  Problems& problems) {
  const SurveyExpectations expected{gpusOfProbe(pool), needs.needsPython, needs.needsEtcd};
  for (const auto& node : nodes) {
    printLine(fmt::format("pool {}, node {}:", pool.name, node.name));
    for (const auto& line : describeSurvey(pool, node, nodes.size() > 1)) printLine("  " + line);
    judgeSurvey(pool, node, expected, problems);
  }
}

}  // namespace

void probePools(const Config& config, const std::vector<const Pool*>& pools, const FleetFit& fit,
                const CheckArguments& arguments, Problems& problems) {
  // So that Ctrl-C cancels the jobs.
  catchStopSignals();
  auto needs = fit.needs;
  std::vector<std::future<std::vector<NodeSurvey>>> surveys;
  for (const Pool* pool : pools) {
    const std::string image =
        pool->container.runtime ? arguments.probeImage.value_or(needs[pool->name].image) : "";
    if (pool->container.runtime && image.empty()) {
      problems.warn(
          pool->where, pool->name,
          "it serves no recipe, so its container is not probed; name an image with --image");
    }
    printNotice(
        "probing " + pool->name +
        (image.empty() ? "" : " with " + image + ", which is imported first if the pool lacks it"));
    surveys.push_back(std::async(std::launch::async, surveyPool, std::cref(config),
                                 std::cref(*pool), image,
                                 std::chrono::minutes(arguments.probeMinutes)));
  }
  for (size_t i = 0; i < pools.size(); ++i) {
    const Pool& pool = *pools[i];
    try {
      reportSurvey(pool, surveys[i].get(), needs[pool.name], problems);
    } catch (const StillQueued& queued) {
      problems.warn(
          pool.where, pool.name,
          fmt::format("it was not probed, since its job still waited ({}); raise --queue-minutes",
                      queued.what()));
    } catch (const std::exception& error) {
      problems.error(pool.where, pool.name, fmt::format("the probe failed: {}", error.what()));
    }
  }
}

}  // namespace sweepd::cli
