#include "daemon/dispatch/prerequisite_job.hpp"

#include "cluster/process/environment.hpp"
#include "daemon/dispatch/benchmark_job.hpp"
#include "daemon/dispatch/images.hpp"
#include "daemon/dispatch/job_environment.hpp"
#include "daemon/dispatch/recipe_job.hpp"
#include "recipes/base/format.hpp"
#include "recipes/launch/image.hpp"

namespace sweepd {
namespace {

constexpr Duration kPreflightLimit = 30min;
constexpr Duration kImportLimit = 2h;

// The lock spares a second download. The rename keeps a half-written image from ever being used.
constexpr auto kBeforeImport = R"(set -e
while IFS= read -r cache; do [ -z "$cache" ] || mkdir -p "$cache" || true; done <<<"$CACHES"
[ ! -e "$IMAGE_FILE" ] || exit 0
mkdir -p "${IMAGE_FILE%/*}"
exec 9>"$IMAGE_FILE.lock"
flock 9
[ ! -e "$IMAGE_FILE" ] || exit 0
part=$IMAGE_FILE.part
trap 'rm -f "$part"' EXIT
rm -f "$part"
)";
constexpr auto kAfterImport = R"(
mv "$part" "$IMAGE_FILE")";

struct ImportCommand {
  std::string command;
  std::string uri;
  std::string arch;
};

ImportCommand importCommandFor(const Pool& pool, const std::string& image) {
  if (pool.container.runtime == ContainerRuntime::Pyxis) {
    return {R"(enroot import ${IMAGE_ARCH:+--arch "$IMAGE_ARCH"} --output "$part" "$IMAGE_URI")",
            enrootUri(image), pool.arch};
  }
  const std::string arch = replaceAll(replaceAll(pool.arch, "x86_64", "amd64"), "aarch64", "arm64");
  return {R"(apptainer pull ${IMAGE_ARCH:+--arch "$IMAGE_ARCH"} "$part" "$IMAGE_URI")",
          apptainerUri(image), arch};
}

std::vector<NeededFile> neededFilesOf(const Launch& launch) {
  return launch.recipe ? launch.recipe->neededFiles : std::vector<NeededFile>{};
}

/// Shell text that fails unless the file is in one of its places.
std::string checkOf(const NeededFile& file, const Strings& checkouts) {
  Strings tests;
  bool comesWithSrtSlurm = false;
  for (const auto& path : file.paths) {
    const bool isInCheckout = path.starts_with(NeededFile::kInSrtSlurm);
    comesWithSrtSlurm = comesWithSrtSlurm || isInCheckout;
    const std::string rest = isInCheckout ? path.substr(NeededFile::kInSrtSlurm.size()) : path;
    for (const auto& folder : isInCheckout ? checkouts : Strings{"."}) {
      tests.push_back("-e " + shellQuote(fmt::format("{}/{}", folder, rest)));
    }
  }
  const std::string message = fmt::format(
      "error: the recipe needs {}, which the revision lacks{}", file.description,
      comesWithSrtSlurm ? "; if it is srt-slurm's, name a checkout with the cluster's `srt-slurm`"
                        : "");
  return fmt::format("[[ {} ]] || {{ echo {}; exit 127; }}\n", join(tests, " || "),
                     shellQuote(message));
}

Prerequisite importOf(const Pool& pool, const Point& point, const std::string& image) {
  return Prerequisite::imageImport(point.sweep, pool.cluster,
                                   imageFileOn(pool, image).value_or(""));
}

Spec preflightSpec(const Assignment& assignment, const Point& point) {
  Spec spec = specInRevision(assignment);
  spec.env = jobEnvironment(assignment, point);
  overlay(spec.env, {{"CUDA_VISIBLE_DEVICES", ""}, {"PREFLIGHT", "1"}});
  spec.timeLimit = kPreflightLimit;
  std::string checks;
  for (const auto& file : neededFilesOf(assignment.launch)) {
    checks += checkOf(file, srtSlurmCheckouts(assignment.pool));
  }
  spec.steps.push_back({.command = checks + assignment.launch.preflight});
  return spec;
}

Spec importSpec(const Assignment& assignment, const std::string& image) {
  const Pool& pool = assignment.pool;
  const ImportCommand import = importCommandFor(pool, image);
  Strings caches;
  for (const auto& [variable, path] : pool.caches) caches.push_back(path);

  Spec spec{.token = assignment.token,
            .timeLimit = kImportLimit,
            .env = pool.env,
            .patterns = assignment.config.patterns};
  spec.env.insert({{"IMAGE_FILE", imageFileOn(pool, image).value_or("")},
                   {"IMAGE_URI", import.uri},
                   {"IMAGE_ARCH", import.arch},
                   {"CACHES", join(caches, "\n")}});
  spec.steps.push_back({.command = kBeforeImport + import.command + kAfterImport});
  return spec;
}

}  // namespace

std::vector<Prerequisite> prerequisitesOf(const Pool& pool, const Launch& launch,
                                          const Point& point) {
  std::vector<Prerequisite> prerequisites;
  if (!launch.preflight.empty() || !neededFilesOf(launch).empty()) {
    prerequisites.push_back(Prerequisite::preflight(point.sweep, point.spec.arm));
  }
  for (const auto& image : imagesOn(pool, launch, point.spec.row)) {
    const bool recipeNamesTheFile = imageFileOn(pool, image) == image;
    if (!recipeNamesTheFile) prerequisites.push_back(importOf(pool, point, image));
  }
  return prerequisites;
}

Submission prerequisiteJob(const Assignment& assignment, const Prerequisite& prerequisite,
                           const Point& point) {
  if (prerequisite.kind() == Prerequisite::Kind::Preflight) {
    return {.spec = preflightSpec(assignment, point)};
  }
  const Pool& pool = assignment.pool;
  const Strings images = imagesOn(pool, assignment.launch, point.spec.row);
  const auto image = std::ranges::find(
      images, prerequisite, [&](const std::string& any) { return importOf(pool, point, any); });
  SWEEPD_CHECK(image != images.end());
  return {.spec = importSpec(assignment, *image)};
}

std::string importUriOn(const Pool& pool, const std::string& image) {
  return importCommandFor(pool, image).uri;
}

}  // namespace sweepd
