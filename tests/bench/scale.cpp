// Times a status read, a list page, a scheduling pass and /metrics on a small store and on a large
// one.
#include <sys/resource.h>

#include <iomanip>
#include <iostream>

#include "api/routes/router.hpp"
#include "daemon/loop/dispatch.hpp"
#include "tests/memory_tree.hpp"
#include "tests/simulation/rig.hpp"

namespace sweepd::simulation {
namespace {

constexpr int kSamples = 1000;
constexpr int64_t kPointsPerSweep = 1000;

double percentile99(
    const std::function<void()>& step, const std::function<void()>& between = [] {}) {
  std::vector<double> times;
  for (int i = 0; i < kSamples; ++i) {
    between();
    const auto start = std::chrono::steady_clock::now();
    step();
    times.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
            .count());
  }
  std::ranges::sort(times);
  return times[kSamples * 99 / 100];
}

void measure(int64_t stored, int64_t queued, const fs::path& parent) {
  Rig rig(8, "", parent);
  rig.cluster->script = [](const Spec&, const std::string&) { return Course{.stepMs = 4000}; };
  std::string master;
  for (int64_t key = 0; key < kPointsPerSweep / 8; ++key) {
    master += entryOf("key" + std::to_string(key), "{tp: 1, conc-start: 1, conc-end: 128}");
  }
  int64_t newest = 0;
  for (int64_t points = 0; points < stored; points += kPointsPerSweep) {
    newest = rig.submit(master, {{"keys", {"*"}}, {"canary", "none"}}).id;
    if (points < stored - queued) rig.commands().cancel(newest, 0, {});
  }
  Token token{.role = "viewer"};
  std::string secret;
  rig.commands().write([&](Database& db) { secret = createToken(db, token); });
  Context context{rig.commands(), rig.engine().readers, rig.engine().metrics};
  Router router(context);
  rig.cycle();
  const auto reading = [&](const Strings& path) {
    return percentile99([&] {
      if (router
              .answer({.method = "GET",
                       .path = path,
                       .headers = {{"authorization", "Bearer " + secret}}})
              .status != 200) {
        throw std::runtime_error("a read failed");
      }
    });
  };
  const std::string id = std::to_string(newest);
  std::cout << std::fixed << std::setprecision(2) << "| " << stored << " | " << queued << " | "
            << reading({"v1", "sweeps", id}) << " | " << reading({"v1", "sweeps", id, "points"})
            << " | " << reading({"metrics"});
  // The clock moves so that most passes find a job ended, and dispatch the next.
  const double pass = percentile99([&] { dispatch(rig.engine()); }, [&] { rig.pollAfter(450); });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << " | " << pass << " | " << usage.ru_maxrss / 1024 << " |" << std::endl;
}

}  // namespace
}  // namespace sweepd::simulation

int main() {
  std::cout << "p99 in milliseconds.\n\n| Stored | Queued | Status | Page of 100 | /metrics | Pass "
               "| Peak MB "
               "|\n|---|---|---|---|---|---|---|\n";
  try {
    sweepd::simulation::measure(1000, 1000, std::filesystem::temp_directory_path());
    sweepd::simulation::measure(1'000'000, 100'000, std::filesystem::temp_directory_path());
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
