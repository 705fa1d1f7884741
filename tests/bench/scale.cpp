// Times a status read, a list page, a scheduling pass and /metrics on a small store and on a large
// one.
#include <sys/resource.h>

#include <iostream>

#include "api/http/tokens.hpp"
#include "api/routes/router.hpp"
#include "daemon/app/access_service.hpp"
#include "daemon/app/chat_service.hpp"
#include "daemon/app/file_service.hpp"
#include "daemon/dispatch/dispatch.hpp"
#include "tests/simulation/rig.hpp"
#include "tests/support/memory_tree.hpp"

namespace sweepd::simulation {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr int kSamples = 1000;
constexpr int64_t kPointsPerSweep = 1000;
constexpr int64_t kPointsPerRecipe = 8;

double percentile99(
    const std::function<void()>& step, const std::function<void()>& between = [] {}) {
  std::vector<Milliseconds> times;
  for (int i = 0; i < kSamples; ++i) {
    between();
    const auto start = std::chrono::steady_clock::now();
    step();
    times.emplace_back(std::chrono::steady_clock::now() - start);
  }
  std::ranges::sort(times);
  return times[kSamples * 99 / 100].count();
}

/// Gives the newest sweep.
SweepId fillStore(Rig& rig, int64_t stored, int64_t queued) {
  std::string master;
  for (int64_t key = 0; key < kPointsPerSweep / kPointsPerRecipe; ++key) {
    master += entryOf(fmt::format("key{}", key), "{tp: 1, conc-start: 1, conc-end: 128}");
  }
  rig.writeRecipes(master);

  SweepId newest;
  for (int64_t points = 0; points < stored; points += kPointsPerSweep) {
    newest = rig.daemon().sweeps.submit({{"keys", {"*"}}, {"canary", "none"}}, {}).sweep.id;
    if (points < stored - queued) rig.daemon().sweeps.cancel(newest, {});
  }
  return newest;
}

/// The real routes, without a socket.
class Api {
 public:
  explicit Api(RunningDaemon& daemon)
      : access_(daemon.state),
        chat_(daemon.state, daemon.intake.planner()),
        files_(daemon.state),
        context_{.sweeps = daemon.sweeps,
                 .fleet = daemon.fleet,
                 .access = access_,
                 .chat = chat_,
                 .files = files_,
                 .readers = daemon.state.readers(),
                 .log = daemon.state.log(),
                 .github = daemon.state.github(),
                 .now = [&daemon] { return daemon.state.now(); }},
        router_(context_, daemon.state.metrics()) {
    access_.change([&](Database& /*db*/, AccessChanges& changes) {
      changes.addToken("bench", Role::Viewer, secret_);
    });
  }

  double timeOf(const Strings& path) {
    const http::Request request{
        .method = "GET", .path = path, .headers = {{"authorization", "Bearer " + secret_}}};
    return percentile99([&] {
      if (router_.answer(request).status != Status::Ok) throw std::runtime_error("a read failed");
    });
  }

 private:
  std::string secret_ = newTokenSecret();
  AccessService access_;
  ChatService chat_;
  FileService files_;
  Context context_;
  Router router_;
};

int64_t peakMegabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

void measure(int64_t stored, int64_t queued) {
  Rig rig({.parent = fs::temp_directory_path()});
  rig.configureOnePool(8);
  rig.world.courseOf = [](const Spec& /*spec*/, const std::string& /*node*/) {
    return Course{.perStep = 4s};
  };
  const std::string sweep = std::to_string(fillStore(rig, stored, queued).number());

  DaemonState& state = rig.daemon().state;
  Tracker tracker(state, "lab");
  tracker.poll();
  dispatch(state);
  tracker.submit();

  Api api(rig.daemon());
  const double status = api.timeOf({"v1", "sweeps", sweep});
  const double page = api.timeOf({"v1", "sweeps", sweep, "points"});
  const double metrics = api.timeOf({"metrics"});
  // The clock moves so that most passes find a job ended, and dispatch the next.
  const auto runJobs = [&] {
    tracker.submit();
    rig.advance(450ms);
    tracker.poll();
  };
  const double pass = percentile99([&] { dispatch(state); }, runJobs);
  std::cout << fmt::format("| {} | {} | {:.2f} | {:.2f} | {:.2f} | {:.2f} | {} |", stored, queued,
                           status, page, metrics, pass, peakMegabytes())
            << std::endl;
}

}  // namespace
}  // namespace sweepd::simulation

int main() {
  std::cout << "p99 in milliseconds.\n\n"
            << "| Stored | Queued | Status | Page of 100 | /metrics | Pass | Peak MB |\n"
            << "|---|---|---|---|---|---|---|\n";
  try {
    sweepd::simulation::measure(1000, 1000);
    sweepd::simulation::measure(1'000'000, 100'000);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
