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
  const bool needsPyxis = pool.container.runtime == ContainerRuntime::Pyxis;
  if (needsPyxis && !mentions(run({"srun", "--help"}).output, "--container-image")) {
    problems.error(
        pool.where, pool.name,
        "srun does not know --container-image, so this Slurm has no pyxis; change `container`");
  }
  try {
    staging.stageAgent(pool.arch);
  } catch (const std::exception& error) {
    problems.error(pool.where, pool.name, error.what());
  }
}

/// Nodes may have what the login node lacks, unless they are the same host.
void checkMountSources(const Pool& pool, const LoginShell& run, Problems& problems) {
  if (!pool.container.runtime) return;
  for (const auto& mount : pool.container.mounts) {
    const std::string source = mount.substr(0, mount.find(':'));
    if (run({"sh", "-c", R"([ -e "$1" ])", "sh", source}).ok()) continue;
    const char* advice =
        pool.isScheduled()
            ? "unless the nodes have it, every job fails. `check --probe` looks there"
            : "correct `mounts`";
    problems.add({!pool.isScheduled(), pool.where, pool.name,
                  "the mount " + source + " does not exist on the login node; " + advice});
  }
}

Strings commandsNeededOn(const Config& config, const Cluster& cluster) {
  Strings commands{"bash", "tar"};
  append(commands, cluster.backend->requiredCommands());
  for (const auto& pool : config.pools) {
    if (pool.cluster != cluster.name || !pool.container.runtime) continue;
    commands.emplace_back("flock");
    if (pool.container.importPlace != ImportPlace::LoginNode) continue;
    commands.emplace_back(pool.container.runtime == ContainerRuntime::Pyxis ? "enroot"
                                                                            : "apptainer");
  }
  return commands;
}

}  // namespace

std::vector<const Pool*> checkCluster(const Config& config, const Cluster& cluster,
                                      Problems& problems) {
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
    problems.error(cluster.where, cluster.name, error.what());
    return {};
  }

  std::vector<const Pool*> usable;
  for (const auto& pool : config.pools) {
    if (pool.cluster != cluster.name) continue;
    const size_t errorsBefore = problems.errors();
    checkPool(pool, run, staging, problems);
    if (problems.errors() == errorsBefore) usable.push_back(&pool);
    checkMountSources(pool, run, problems);
  }
  for (const auto& command : commandsNeededOn(config, cluster)) {
    const bool isFound = run({"sh", "-c", R"(command -v "$1")", "sh", command}).ok();
    if (!isFound) {
      problems.error(cluster.where, cluster.name, "`" + command + "` is not on the PATH there");
    }
  }
  return usable;
}

}  // namespace sweepd::cli
