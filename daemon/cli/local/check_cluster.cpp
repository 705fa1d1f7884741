#include "daemon/cli/local/check_cluster.hpp"

#include "daemon/app/host.hpp"
#include "daemon/config/user_files.hpp"

namespace sweepd::cli {
namespace {

void checkPool(const Pool& pool, const LoginShell& run, Staging& staging, Problems& problems) {
  for (const auto& problem :
       pool.backend->checkPool(run, pool.jobRequest(1, pool.gpusPerNode), pool.nodes)) {
    problems.add({problem.fatal, pool.where, pool.name, problem.message});
  }
  try {
    staging.stageAgent(pool.arch);
  } catch (const std::exception& error) {
    problems.error(pool.where, pool.name, error.what());
  }
}

Strings commandsNeededOn(const Config& config, const Cluster& cluster) {
  Strings commands{"bash", "tar"};
  append(commands, cluster.backend->requiredCommands());
  for (const auto& pool : config.pools) {
    if (pool.cluster != cluster.name || !pool.container.runtime) continue;
    append(commands,
           {pool.container.runtime == ContainerRuntime::Pyxis ? "enroot" : "apptainer", "flock"});
  }
  return commands;
}

}  // namespace

void checkCluster(const Config& config, const Cluster& cluster, Problems& problems) {
  for (const auto& secret : cluster.secrets) {
    collectProblems(problems, [&] { readSecret(secret.second); });
  }

  const SiteAccess access = accessTo(config, cluster);
  Staging staging(access);
  const LoginShell run = [&](const Strings& command) {
    return runOnLoginNode(access.shell, command);
  };
  try {
    const Finished version = run({staging.stageAgent(""), "--version"});
    if (!mentions(version.output, SWEEPD_VERSION)) {
      problems.error(cluster.where, cluster.name,
                     "the agent is not of version " SWEEPD_VERSION ", or does not run there: " +
                         version.output + version.errors);
    }
  } catch (const std::exception& error) {
    return problems.error(cluster.where, cluster.name, error.what());
  }

  for (const auto& pool : config.pools) {
    if (pool.cluster == cluster.name) checkPool(pool, run, staging, problems);
  }
  for (const auto& command : commandsNeededOn(config, cluster)) {
    const bool isFound = run({"sh", "-c", R"(command -v "$1")", "sh", command}).ok();
    if (!isFound) {
      problems.error(cluster.where, cluster.name, "`" + command + "` is not on the PATH there");
    }
  }
}

}  // namespace sweepd::cli
