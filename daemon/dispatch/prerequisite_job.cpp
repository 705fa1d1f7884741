#include "daemon/dispatch/prerequisite_job.hpp"

#include "daemon/dispatch/benchmark_job.hpp"
#include "daemon/dispatch/job_environment.hpp"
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

Spec preflightSpec(const Assignment& assignment, const Point& point) {
  Spec spec = specInRevision(assignment);
  spec.env = jobEnvironment(assignment, point);
  overlay(spec.env, {{"CUDA_VISIBLE_DEVICES", ""}, {"PREFLIGHT", "1"}});
  spec.timeLimit = kPreflightLimit;
  spec.steps.push_back({.command = assignment.launch.preflight});
  return spec;
}

Spec importSpec(const Assignment& assignment, const Point& point) {
  const Pool& pool = assignment.pool;
  const ImportCommand import = importCommandFor(pool, point.spec.row.image());
  Strings caches;
  for (const auto& [variable, path] : pool.caches) caches.push_back(path);

  Spec spec{.token = assignment.token,
            .timeLimit = kImportLimit,
            .env = pool.env,
            .patterns = assignment.config.patterns};
  spec.env.insert({{"IMAGE_FILE", imageFileOn(pool, assignment.launch, point).value_or("")},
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
  if (!launch.preflight.empty()) {
    prerequisites.push_back(Prerequisite::preflight(point.sweep, point.spec.arm));
  }
  const auto imageFile = imageFileOn(pool, launch, point);
  const bool recipeNamesTheFile = imageFile == point.spec.row.image();
  if (imageFile && !recipeNamesTheFile) {
    prerequisites.push_back(Prerequisite::imageImport(point.sweep, pool.cluster, *imageFile));
  }
  return prerequisites;
}

Submission prerequisiteJob(const Assignment& assignment, Prerequisite::Kind kind,
                           const Point& point) {
  return {.spec = kind == Prerequisite::Kind::Preflight ? preflightSpec(assignment, point)
                                                        : importSpec(assignment, point)};
}

}  // namespace sweepd
