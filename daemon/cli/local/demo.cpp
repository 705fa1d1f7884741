#include <unistd.h>

#include <csignal>

#include "api/http/signing.hpp"
#include "cluster/agent/node/leases.hpp"
#include "cluster/process/environment.hpp"
#include "daemon/app/daemon.hpp"
#include "daemon/app/host.hpp"
#include "daemon/cli/client/display.hpp"
#include "daemon/cli/common/inputs.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/cli/local/commands.hpp"
#include "daemon/config/user_files.hpp"

namespace sweepd::embedded {
std::string_view demoConfiguration();
std::string_view demoRecipes();
}  // namespace sweepd::embedded

namespace sweepd::cli {
namespace {

constexpr int kUsualPort = 8470;
constexpr unsigned kReadableByAll = 0644;

std::string usualAddressIfFree() {
  const bool isFree = agent::leasePorts({kUsualPort, kUsualPort}, 1, {}).has_value();
  return fmt::format("127.0.0.1:{}", isFree ? kUsualPort : 0);
}

/// Gives the configuration's file.
fs::path writeDemoFiles(const fs::path& folder, const std::string& listen) {
  fs::path file = folder / "sweepd.yaml";
  const fs::path recipes = folder / "repository/configs/demo-master.yaml";
  if (fs::exists(file) && !fs::exists(recipes)) {
    throw InputError(file.string() + " is not the demo's; choose another folder");
  }

  fs::create_directories(recipes.parent_path());
  writeAtomically(recipes, embedded::demoRecipes(), kReadableByAll);
  std::string text(embedded::demoConfiguration());
  text = replaceAll(text, "SIM: sweepd-sim",
                    "SIM: " + dump((programsFolder() / "sweepd-sim").string()));
  text = replaceAll(text, "listen: 127.0.0.1:8470", "listen: " + dump(listen));
  writeAtomically(file, text, kReadableByAll);
  return file;
}

bool wentAsIntended(const Json& point) {
  const bool isOfOutOfMemoryArm = dig(point, {"row", "tp"}) == 1;
  return isOfOutOfMemoryArm || textOf(point, "state") == nameOf(PointState::Succeeded);
}

int runDemoSweep(const Client& client, const std::string& link) {
  const int64_t id = integerOf(client.post("/v1/sweeps", {{"keys", {"*"}}}), "id");
  printLine("Dashboard: " + link);
  printLine(
      fmt::format("Sweep {} runs on three pretend SKUs. One server starts slowly, one crashes and "
                  "is retried, and one arm runs out of memory.\n",
                  id));

  // The daemon is this process, so once it is gone it stays gone.
  const Json sweep = awaitSweep(client, id, Duration::zero());
  printResults(client, id, PointKind::Throughput);
  printLine("");
  printSweep(client, sweep, ShownPoints::Failed);
  printLine(
      fmt::format("\nThe out-of-memory arm fails on purpose: it cost {} starts, and its other {} "
                  "points were skipped.",
                  pointsIn(sweep, PointState::Failed), pointsIn(sweep, PointState::Skipped)));
  const Json points = client.getAll(sweepPath(id) + "/points");
  return std::all_of(points.begin(), points.end(), wentAsIntended) ? kSucceeded : kFailed;
}

/// In the archive, this process is the loader that came with it.
std::string commandOfSweepd() {
  const fs::path program = ownExecutable();
  return program.filename() == "sweepd" ? program : programsFolder().parent_path() / "bin/sweepd";
}

int showDemo(const Config& config, const std::string& url, bool keepsServing) {
  try {
    const std::string link = url + "/#token=" + readSecret(config.operatorTokenFile());
    const int code = runDemoSweep(Client({.config = config.file}), link);
    if (keepsServing) {
      printLine(fmt::format(
          "\nStill serving; Ctrl-C stops it.\n  Dashboard: {}\n  Commands:  {} status --config {}",
          link, commandOfSweepd(), config.file.string()));
    }
    return code;
  } catch (const std::exception& error) {
    printNotice(std::string("sweepd: the demo was cut short: ") + error.what());
    return kFailed;
  }
}

/// Unlike real jobs, the demo's end with the daemon.
void stopDemoJobs(const Config& config) {
  std::error_code absent;
  for (const auto& folder :
       fs::directory_iterator(fs::path(config.clusters.at(0).workDir) / "attempts", absent)) {
    if (!folder.path().string().ends_with(kDiscardedSuffix)) AttemptFolder(folder).revoke();
  }
}

}  // namespace

int runDemo(const CommonOptions& /*options*/, const DemoArguments& arguments) {
  const fs::path folder = arguments.folder
                              ? fs::absolute(*arguments.folder)
                              : fs::temp_directory_path() / ("sweepd-demo-" + randomHex(4));
  const Config config = loadValidConfig(
      {.config = writeDemoFiles(folder, arguments.listen.value_or(usualAddressIfFree()))});

  int code = kSucceeded;
  serve(config, [&](const std::string& url) {
    code = showDemo(config, url, !arguments.exits);
    if (arguments.exits) kill(getpid(), SIGTERM);
  });
  stopDemoJobs(config);
  std::error_code ignored;
  if (!arguments.folder) fs::remove_all(folder, ignored);
  return code;
}

}  // namespace sweepd::cli
