#include "daemon/app/daemon.hpp"

#include <csignal>
#include <set>

#include "api/chatops/inbox/deliveries.hpp"
#include "api/chatops/inbox/github_poller.hpp"
#include "api/chatops/outbox/announcer.hpp"
#include "api/chatops/outbox/sender.hpp"
#include "api/chatops/slack/socket_mode.hpp"
#include "api/routes/router.hpp"
#include "api/server/server.hpp"
#include "api/server/web_socket_client.hpp"
#include "cluster/process/clock.hpp"
#include "daemon/app/access_service.hpp"
#include "daemon/app/background_threads.hpp"
#include "daemon/app/chat_service.hpp"
#include "daemon/app/cluster_loop.hpp"
#include "daemon/app/file_service.hpp"
#include "daemon/app/fleet_service.hpp"
#include "daemon/app/host.hpp"
#include "daemon/app/log.hpp"
#include "daemon/app/sweep_service.hpp"
#include "daemon/retention/backups.hpp"
#include "daemon/retention/recovery.hpp"
#include "daemon/retention/state_dir.hpp"
#include "daemon/state/batches.hpp"

namespace sweepd {
namespace {

constexpr Duration kDeliveryPause = 100ms;
constexpr Duration kIdlePause = 200ms;

Config readyToOpen(Config config, Logger& log) {
  backUpBeforeMigration(config, wallClock(), log);
  return config;
}

/// Puts the parts together, and starts their threads.
class Daemon {
 public:
  explicit Daemon(Config config)
      : log_(config.logFormat, config.logLevel),
        lock_(lockStateDir(config)),
        state_(readyToOpen(std::move(config), log_), hostDependencies(log_)),
        server_(state_.config()->api, application()) {}

  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;
  // Before the server, whose handlers may be waiting for a cluster.
  ~Daemon() { threads_.stop(); }

  /// Gives its URL.
  std::string start() {
    const auto config = state_.config();
    access_.ensureOperatorToken();
    recoverAfterRestore(state_);
    intake_.freezeActiveSweepsAgain();
    context_.url = localUrlOf(config->api, server_.port());
    writeAtomically(config->urlFile(), context_.url + "\n", 0644);
    const auto takeUpConfiguration = prepareFor(*config);
    takeUpConfiguration();
    startSharedThreads();
    server_.start();
    log_.info("listening on " + context_.url, {{"version", SWEEPD_VERSION}});
    return context_.url;
  }

  void reload() {
    try {
      fleet_.reload({.name = "SIGHUP"});
    } catch (const std::exception& error) {
      log_.error(std::string("the configuration is refused, and the old one stays: ") +
                 error.what());
    }
  }

  Logger& log() { return log_; }

 private:
  http::Application application() {
    return {.answer = [this](const http::Request& request) { return router_.answer(request); },
            .workloadOf = Router::workloadOf,
            .limits = [this] { return state_.config()->api.limits; }};
  }

  std::function<void()> prepareFor(const Config& config) {
    return [this, certificate = http::loadCertificate(config.api.tls), format = config.logFormat,
            level = config.logLevel, clusters = config.clusterNames()] {
      server_.use(certificate);
      log_.configure(format, level);
      for (const auto& cluster : clusters) follow(cluster);
    };
  }

  /// Each cluster has threads of its own, so that a hanging one delays no other.
  void follow(const std::string& cluster) {
    if (!followed_.insert(cluster).second) return;
    threads_.repeat("the cluster " + cluster, {},
                    [this, loop = std::make_shared<ClusterLoop>(state_, cluster),
                     seen = Wakeups::Count{}]() mutable {
                      if (state_.wakeups().sleepUntilWoken(loop->turn(), seen)) loop->noteWake();
                      return true;
                    });
    threads_.repeat("tidying " + cluster, kIdlePause,
                    [loop = std::make_shared<TidyingLoop>(state_, cluster)] {
                      loop->turn();
                      return false;
                    });
  }

  void startSharedThreads() {
    threads_.repeat("deliveries", kDeliveryPause, [this] { return processDelivery(context_); });
    threads_.repeat("announcements", kIdlePause, [this] { return announceEvents(context_); });
    threads_.repeat("the outbox", kIdlePause, [this] { return sendOutgoing(context_); });
    threads_.repeat("polling GitHub", kIdlePause,
                    [poller = std::make_shared<GitHubPoller>(context_)] {
                      poller->pollIfDue();
                      return false;
                    });
    threads_.repeat("Slack's socket", kIdlePause,
                    [socket = std::make_shared<slack::SocketMode>(context_, http::openWebSocket)] {
                      return socket->step();
                    });
    threads_.repeat("unfinished batches", kIdlePause, [this] {
      finishBatches(state_);
      intake_.discardAbandonedPoints();
      return false;
    });
    threads_.repeat("backups", kIdlePause,
                    [this, timer = RetentionTimer(state_, std::nullopt)]() mutable {
                      if (timer.takeTurn()) rotateBackups(state_);
                      return false;
                    });
    threads_.repeat("retention", kIdlePause,
                    [this, timer = RetentionTimer(state_, std::nullopt)]() mutable {
                      if (timer.takeTurn()) {
                        intake_.runExclusively([this] { expireStateDir(state_); });
                      }
                      return false;
                    });
  }

  StandardLog log_;
  Fd lock_;
  DaemonState state_;
  Intake intake_{state_};
  SweepService sweeps_{state_, intake_};
  FleetService fleet_{state_, [this](const Config& next) { return prepareFor(next); }};
  AccessService access_{state_};
  ChatService chat_{state_, intake_.planner()};
  FileService files_{state_};
  Context context_{.sweeps = sweeps_,
                   .fleet = fleet_,
                   .access = access_,
                   .chat = chat_,
                   .files = files_,
                   .readers = state_.readers(),
                   .log = log_,
                   .github = state_.github(),
                   .now = [this] { return state_.now(); },
                   .isStopping = [this] { return state_.wakeups().isStopping(); }};
  Router router_{context_, state_.metrics()};
  std::set<std::string> followed_;
  BackgroundThreads threads_{state_};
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

  // It is joined after the daemon has stopped, which ends whatever it waits for.
  std::jthread callback;
  Daemon daemon(std::move(config));
  const std::string url = daemon.start();
  notifySystemd("READY=1");
  if (whenReady) callback = std::jthread(whenReady, url);

  int signal = 0;
  while (sigwait(&signals, &signal) == 0 && signal == SIGHUP) daemon.reload();
  notifySystemd("STOPPING=1");
  daemon.log().info("stopping; jobs keep running");
}

}  // namespace sweepd
