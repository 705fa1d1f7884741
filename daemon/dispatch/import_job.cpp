#include "daemon/dispatch/import_job.hpp"

#include "cluster/jobs/slurm_options.hpp"
#include "daemon/dispatch/images.hpp"
#include "recipes/launch/image.hpp"

namespace sweepd::embedded {
std::string_view importImageScript();
}  // namespace sweepd::embedded

namespace sweepd {
namespace {

constexpr Duration kImportLimit = 2h;
/// A job may have to wait for a node.
constexpr Duration kLongestQueue = 10h;

std::string archForImport(const Pool& pool) {
  if (pool.container.runtime == ContainerRuntime::Pyxis) return pool.arch;
  return replaceAll(replaceAll(pool.arch, "x86_64", "amd64"), "aarch64", "arm64");
}

/// On one of the pool's nodes, without its GPUs.
Strings optionsOfImportJob(const Pool& pool) {
  JobRequest request = pool.jobRequest(1, 0);
  request.gres.clear();
  request.exclusive = false;
  request.cpusPerGpu.reset();
  request.memoryMibPerGpu.reset();
  request.timeLimit = std::min(kImportLimit, pool.timeLimit);
  request.extraArguments = slurm::overlayArguments(slurm::argumentsForSrun(request.extraArguments),
                                                   pool.container.importArguments);
  Strings options = pool.backend->submitArguments(request);
  options.emplace_back("--job-name=image-import");
  return options;
}

}  // namespace

std::string importUriOn(const Pool& pool, const std::string& image) {
  return pool.container.runtime == ContainerRuntime::Pyxis ? enrootUri(image) : apptainerUri(image);
}

Spec importSpec(const Config& config, const Pool& pool, const std::string& image,
                const std::string& token) {
  const ContainerSettings& container = pool.container;
  const bool mayQueue = container.importPlace != ImportPlace::LoginNode;
  Spec spec{.token = token,
            .timeLimit = mayQueue ? kImportLimit + kLongestQueue : kImportLimit,
            .env = pool.env,
            .patterns = config.patterns};
  spec.env.insert({{"IMAGE_FILE", imageFileOn(pool, image).value_or("")},
                   {"IMAGE_URI", importUriOn(pool, image)},
                   {"IMAGE_ARCH", archForImport(pool)},
                   {"IMAGE_RUNTIME", textOf(wire::encode(container.runtime))},
                   {"IMPORT_PLACE", nameOf(container.importPlace)},
                   {"IMPORT_JOB_OPTIONS", join(optionsOfImportJob(pool), "\n")}});
  spec.steps.push_back({.command = std::string(embedded::importImageScript())});
  return spec;
}

}  // namespace sweepd
