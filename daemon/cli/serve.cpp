// `sweepd serve` and `sweepd demo`.
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "api/signing.hpp"
#include "cluster/agent/ports.hpp"
#include "daemon/cli/client.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/daemon.hpp"
#include "daemon/loop/engine.hpp"

namespace sweepd {
namespace embedded {
std::string_view demoConfiguration();
std::string_view demoRecipes();
}  // namespace embedded

namespace cli {
namespace {

constexpr int kUsualPort = 8470;

Arguments writeDemo(const fs::path& folder, std::string listen) {
  const fs::path file = folder / "sweepd.yaml";
  if (fs::exists(file) && !fs::exists(folder / "repository/configs/demo-master.yaml")) {
    throw InputError(file.string() + " is not the demo's; choose another folder");
  }
  if (listen.empty()) {
    listen = "127.0.0.1:" + std::to_string(leasePorts(kUsualPort, kUsualPort, 1, {}).first);
  }
  fs::create_directories(folder / "repository/configs");
  writeAtomically(folder / "repository/configs/demo-master.yaml", embedded::demoRecipes(), 0644);
  const std::string text = replaceAll(std::string(embedded::demoConfiguration()), "SIM: sweepd-sim",
                                      "SIM: " + dump((programsFolder() / "sweepd-sim").string()));
  writeAtomically(file, replaceAll(text, "listen: 127.0.0.1:8470", "listen: " + dump(listen)),
                  0644);
  return {.config = file};
}

/// True when the sweep went as its recipes intend.
bool runDemoSweep(const Arguments& connection, const std::string& link) {
  const Client client(connection);
  const int64_t id = client.post("/v1/sweeps", {{"keys", {"*"}}})["id"];
  printLine("Dashboard: " + link);
  printLine("Sweep " + std::to_string(id) +
            " runs on three pretend SKUs. One server starts slowly, one crashes and is retried, "
            "and one arm runs out "
            "of memory.\n");
  const Json sweep = awaitSweep(client, id, false);
  printResults(client, id, "throughput");
  printLine("");
  printSweep(client, sweep, false);
  printLine("\nThe out-of-memory arm fails on purpose: it cost " +
            textOf(sweep["counts"], "failed") + " starts, and its other " +
            textOf(sweep["counts"], "skipped") + " points were skipped.");
  const Json points = client.all("/v1/sweeps/" + std::to_string(id) + "/points?");
  return std::all_of(points.begin(), points.end(), [](const Json& point) {
    return point["state"] == "succeeded" || point["row"]["tp"] == 1;
  });
}

}  // namespace

int runDaemon(const Arguments& arguments) {
  serve(validConfig(arguments));
  return 0;
}

int runDemo(const Arguments& arguments) {
  const bool temporary = arguments.path.empty();
  const fs::path folder = temporary ? fs::temp_directory_path() / ("sweepd-demo-" + randomHex(4))
                                    : fs::absolute(arguments.path);
  const Arguments connection = writeDemo(folder, arguments.listen);
  const Config config = validConfig(connection);
  int code = 0;
  serve(config, [&](const std::string& url) {
    try {
      const std::string link = url + "/#token=" + readSecret(config.stateDir / "operator.token");
      code = runDemoSweep(connection, link) ? 0 : kFailed;
      if (!arguments.exit) {
        printLine("\nStill serving; Ctrl-C stops it.\n  Dashboard: " + link + "\n  Commands:  " +
                  ownExecutable().string() + " status --config " + connection.config);
      }
    } catch (const std::exception& error) {
      std::cerr << "sweepd: the demo was cut short: " << error.what() << '\n';
      code = kFailed;
    }
    if (arguments.exit) kill(getpid(), SIGTERM);
  });
  // Unlike real jobs, the demo's end with the daemon.
  std::error_code ignored;
  for (const auto& attempt :
       fs::directory_iterator(fs::path(config.clusters.at(0).workDir) / "attempts", ignored)) {
    AttemptFolder(attempt).revoke();
  }
  if (temporary) fs::remove_all(folder, ignored);
  return code;
}

}  // namespace cli
}  // namespace sweepd
