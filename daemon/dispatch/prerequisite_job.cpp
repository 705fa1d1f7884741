#include "daemon/dispatch/prerequisite_job.hpp"

#include "cluster/process/environment.hpp"
#include "daemon/dispatch/benchmark_job.hpp"
#include "daemon/dispatch/check_jobs.hpp"
#include "daemon/dispatch/images.hpp"
#include "daemon/dispatch/import_job.hpp"
#include "daemon/dispatch/job_environment.hpp"
#include "daemon/dispatch/recipe_job.hpp"
#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

constexpr Duration kPreflightLimit = 30min;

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

/// A job that found the image damaged or gone has it imported again.
int64_t importsRefusedBy(const Point& point) {
  return std::ranges::count_if(point.status.history, [](const PastFailure& failure) {
    return failure.cause == Cause::ImageImport && failure.blame == Blame::Transient;
  });
}

Prerequisite importOf(const Pool& pool, const Point& point, const std::string& image) {
  return Prerequisite::imageImport(point.sweep, pool.cluster, imageFileOn(pool, image).value_or(""),
                                   importsRefusedBy(point));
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
  if (prerequisite.kind() == Prerequisite::Kind::StorageCheck) {
    return storageCheckJob(assignment, point);
  }
  const Pool& pool = assignment.pool;
  const Strings images = imagesOn(pool, assignment.launch, point.spec.row);
  const auto image = std::ranges::find(
      images, prerequisite, [&](const std::string& any) { return importOf(pool, point, any); });
  SWEEPD_CHECK(image != images.end());
  Spec spec = importSpec(assignment.config, pool, *image, assignment.token);
  if (importsRefusedBy(point) > 0) spec.env["IMPORT_AGAIN"] = "1";
  return {.spec = std::move(spec)};
}

}  // namespace sweepd
