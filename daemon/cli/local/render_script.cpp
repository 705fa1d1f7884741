#include "daemon/cli/local/render_script.hpp"

#include "api/http/signing.hpp"
#include "cluster/process/environment.hpp"
#include "daemon/app/host.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/dispatch/benchmark_job.hpp"
#include "daemon/dispatch/prerequisite_job.hpp"
#include "daemon/intake/freezing.hpp"
#include "recipes/launch/reading.hpp"

namespace sweepd::cli {
namespace {

constexpr auto kRunFunction = R"(
# Has the agent carry out the spec on standard input, in a new folder.
run() {
  folder=$(mktemp -d "$work/attempts/run-XXXXXX")
  cat >"$folder/spec.json"
  echo "sweepd: the files of this run are in $folder"
  "$agent" run "$folder" 2>&1 | tee "$folder/job.log"
}
)";

/// Gives the agent's path there.
std::string stage(const Config& config, const Pool& pool, const Revision& revision,
                  const std::string& folder) {
  // The daemon's retention, and the lock on its state-dir, know nothing of this copy.
  Config scratch = config;
  scratch.stateDir = fs::temp_directory_path() / ("sweepd-script-" + randomHex(8));
  SiteAccess access = accessTo(scratch, *config.cluster(pool.cluster));
  access.workDir = folder;
  Staging staging(access);
  const auto removeScratch = [](const fs::path* path) {
    std::error_code ignored;
    fs::remove_all(*path, ignored);
  };
  const std::unique_ptr<const fs::path, decltype(removeScratch)> cleanUp(&scratch.stateDir);

  fs::create_directories(scratch.stateDir);
  freeze(scratch, StateDisk(scratch.stateDir), revision);
  staging.stageRevision(revision.name());
  return staging.stageAgent(pool.arch);
}

/// sbatch splits these lines at spaces outside double quotes.
std::string directivesFor(const Strings& arguments) {
  std::string text;
  for (const auto& argument : arguments) {
    const bool isPlain = argument.find_first_of(" \t#'\"\\") == std::string::npos;
    const std::string quoted =
        '"' + replaceAll(replaceAll(argument, "\\", "\\\\"), "\"", "\\\"") + '"';
    // An option's value may be an argument of its own.
    text += argument.starts_with('-') ? "\n#SBATCH " : " ";
    text += isPlain ? argument : quoted;
  }
  return text;
}

/// The script holds no secret. It takes each from the variable of its name, or else from the
/// daemon's file.
std::string linesForSecrets(const Cluster& cluster) {
  std::string text;
  for (const auto& [variable, file] : cluster.secrets) {
    text += fmt::format("[[ -v {0} ]] || {0}=$(<{1})\nexport {0}\n", variable,
                        shellQuote(file.string()));
  }
  return text;
}

std::string linesToRun(Spec spec, const Cluster& cluster) {
  spec.inheritedSecrets = keysOf(cluster.secrets);
  return "\nrun <<'SPEC'\n" + Json(spec).dump(1) + "\nSPEC\n";
}

}  // namespace

std::string renderScript(const Config& config, const PlannedSweep& planned,
                         const std::vector<Point>& points) {
  const Point& first = points.front();
  const Pool& pool = *config.pool(first.routing.pools.names().front());
  const Cluster& cluster = *config.cluster(pool.cluster);
  const Launch launch = readStoredLaunch(planned.draft.blobs.at(first.spec.launch));
  if (launch.submitsJobs)
    throw InputError("the launch `" + launch.name +
                     "` submits its own jobs, so no batch script can run it");

  const std::string folder = cluster.workDir + "/scripts";
  const std::string agent = stage(config, pool, *planned.revision, folder);
  printNotice("the script uses the agent and the revision in " + folder +
              "; delete that folder when you are done");

  const Assignment assignment{config, pool, planned.draft.sweep, launch,
                              std::string(kTokenPrefix) + "script-" + randomHex(4)};
  const Submission job = benchmarkJob(assignment, points);
  std::string script = "#!/bin/bash" + directivesFor(job.arguments);
  script += fmt::format("\nset -euo pipefail\nwork={}\nagent={}\nmkdir -p \"$work/attempts\"\n",
                        shellQuote(folder), shellQuote(agent));
  script += linesForSecrets(cluster) + kRunFunction;
  for (const auto& prerequisite : prerequisitesOf(pool, launch, first)) {
    if (prerequisite.kind() == Prerequisite::Kind::Preflight) continue;
    Spec import = prerequisiteJob(assignment, prerequisite, first).spec;
    // The script is on a node of the pool already.
    import.env["IMPORT_PLACE"] = nameOf(ImportPlace::LoginNode);
    script += linesToRun(import, cluster);
  }
  return script + linesToRun(job.spec, cluster);
}

}  // namespace sweepd::cli
