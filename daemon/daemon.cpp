#include "daemon/daemon.hpp"

#include <csignal>
#include <thread>

#include "api/chatops/courier.hpp"
#include "api/http/server.hpp"
#include "api/log.hpp"
#include "api/routes/router.hpp"
#include "daemon/commands.hpp"
#include "daemon/host.hpp"
#include "daemon/loop/dispatch.hpp"
#include "daemon/loop/retention.hpp"
#include "daemon/loop/tracker.hpp"

namespace sweepd {
namespace {

// Looking at this host's processes costs nothing, and with no queue of jobs a longer wait would be
// idle GPU time.
constexpr int64_t kLocalPollMs = 200;
// However often it is woken, a cluster is listed no more often than this.
constexpr int64_t kLeastPollGapMs = 250;

class Daemon {
 public:
  explicit Daemon(Config config)
      : lock_(lockState(config)),
        engine_(std::move(config), World::real()),
        commands_(engine_, [this](const Config& next) { adopt(next); }),
        context_{commands_, engine_.readers, engine_.metrics},
        router_(context_),
        server_(engine_.config()->api,
                {[this](const http::Request& request) { return router_.answer(request); },
                 Router::isSlow, [this] { return engine_.config()->api.limits; }}) {}
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;

  ~Daemon() {
    engine_.stop();
    abandonCommands();
    std::unique_lock lock(mutex_);
    const auto threads = std::move(threads_);
    lock.unlock();
  }

  std::string start() {
    const auto config = engine_.config();
    ensureOperatorToken(engine_);
    context_.url = urlOf(config->api, server_.port());
    writeAtomically(config->stateDir / "url", context_.url + "\n", 0644);
    adopt(*config);
    repeat("deliveries", 100,
           [this] { return processDelivery(context_, [this] { return engine_.stopping(); }); });
    repeat("announcements", 200, [this] { return announceEvents(context_); });
    repeat("the outbox", 200,
           [this] { return sendOutgoing(context_, [this] { return engine_.stopping(); }); });
    repeat("retention", 200, [this, last = int64_t{0}]() mutable {
      if (retentionIsDue(last)) commands_.expire();
      return false;
    });
    server_.start();
    log::info("listening on " + context_.url, {{"version", SWEEPD_VERSION}});
    return context_.url;
  }

  void reload() {
    try {
      commands_.reload({.name = "SIGHUP"});
    } catch (const std::exception& error) {
      log::error(std::string("the configuration is refused, and the old one stays: ") +
                 error.what());
    }
  }

 private:
  bool retentionIsDue(int64_t& last) const {
    if (last != 0 && steadyClockMs() - last < engine_.config()->retention.intervalMs) return false;
    last = steadyClockMs();
    return true;
  }

  /// Each cluster has threads of its own, so that a hanging one delays no other.
  void adopt(const Config& config) {
    server_.loadCertificate(config.api);
    for (const auto& cluster : config.clusters) {
      const std::string& name = cluster.name;
      if (!followed_.insert(name).second) continue;
      repeat("the cluster " + name, 0,
             [this, name, tracker = std::make_shared<Tracker>(engine_, name),
              pace = Pace{}]() mutable { return cycle(name, *tracker, pace); });
      repeat("tidying " + name, 200, [this, name, last = steadyClockMs()]() mutable {
        if (!engine_.answering().contains(name) || engine_.config()->cluster(name) == nullptr) {
          return false;
        }
        keepFiles(engine_, name);
        if (retentionIsDue(last)) expireOnCluster(engine_, name);
        return false;
      });
    }
  }

  struct Pace {
    int64_t nextPoll = 0;
    int64_t lastPoll = 0;
    uint64_t wakesSeen = 0;
  };

  bool cycle(const std::string& name, Tracker& tracker, Pace& pace) {
    const auto config = engine_.config();
    const Cluster* cluster = config->cluster(name);
    if (cluster == nullptr) return engine_.sleep(config->pollMs, &pace.wakesSeen);
    const bool onThisHost = !cluster->slurm && cluster->ssh.empty();
    const auto pollBy = [&](int64_t gapMs) {
      pace.nextPoll = std::min(pace.nextPoll, pace.lastPoll + gapMs);
    };
    if (steadyClockMs() >= pace.nextPoll) {
      pace.lastPoll = steadyClockMs();
      pace.nextPoll = pace.lastPoll + config->pollMs;
      if (tracker.poll()) pollBy(kLeastPollGapMs);
    }
    auto served = dispatch(engine_);
    served.erase(name);
    if (!served.empty()) engine_.wake();
    tracker.submit();
    if (onThisHost && !tracker.idle()) pollBy(kLocalPollMs);
    // A wake may mean a cancellation, and the job should not run on until the next poll.
    if (engine_.sleep(pace.nextPoll - steadyClockMs(), &pace.wakesSeen) && !tracker.idle()) {
      pollBy(kLeastPollGapMs);
    }
    return true;
  }

  /// Runs `step` until the daemon stops, resting for `pauseMs` whenever it had nothing to do.
  void repeat(const std::string& name, int64_t pauseMs, std::function<bool()> step) {
    const std::scoped_lock lock(mutex_);
    if (engine_.stopping()) return;
    threads_.emplace_back([this, name, pauseMs, step = std::move(step)] {
      for (std::string lastError; !engine_.stopping();) {
        try {
          if (!step()) engine_.sleep(pauseMs);
          lastError.clear();
        } catch (const std::exception& error) {
          if (std::exchange(lastError, error.what()) != error.what() && !engine_.stopping()) {
            log::error(name + ": " + error.what());
          }
          engine_.sleep(1000);
        }
      }
    });
  }

  Fd lock_;
  Engine engine_;
  DaemonCommands commands_;
  Context context_;
  Router router_;
  std::set<std::string> followed_;
  std::mutex mutex_;
  std::vector<std::jthread> threads_;
  http::Server server_;
};

}  // namespace

void serve(Config config, const std::function<void(const std::string&)>& whenReady) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  // Before any thread starts, so that all of them inherit it.
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  prepareProcess();
  log::configure(config.logFormat, config.logLevel);
  std::jthread guest;
  Daemon daemon(std::move(config));
  const std::string url = daemon.start();
  notifySystemd("READY=1");
  if (whenReady) guest = std::jthread(whenReady, url);
  for (int signal = 0; sigwait(&signals, &signal) == 0 && signal == SIGHUP;) daemon.reload();
  notifySystemd("STOPPING=1");
  log::info("stopping; jobs keep running");
}

}  // namespace sweepd
