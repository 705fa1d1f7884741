#include "daemon/intake/uncommitted.hpp"

namespace sweepd {
namespace {

constexpr size_t kMostFilesNamed = 10;

bool isReadToPlan(const std::string& path, const SweepRequest& request) {
  const std::string fromTop = "/" + path;
  if (fromTop.ends_with("/perf-changelog.yaml")) return request.base.has_value();
  const bool isConfig = mentions(fromTop, "/configs/") && path.ends_with(".yaml");
  return isConfig || fromTop.ends_with(std::string("/") + kRevisionLaunches);
}

}  // namespace

std::optional<std::string> describeUncommitted(const Repository& repository,
                                               const std::string& commit,
                                               const SweepRequest& request, const Draft* draft) {
  Strings files = repository.uncommittedFiles();
  std::erase_if(files, [&](const std::string& path) {
    // A refused request may lack just the recipe that is new.
    const bool isInput = draft == nullptr ? mentions(path, "benchmarks/") && path.ends_with(".yaml")
                                          : draft->inputFiles.contains(path);
    return !isInput && !isReadToPlan(path, request);
  });
  if (files.empty() || repository.resolve(std::nullopt) != commit) return std::nullopt;
  if (const size_t count = files.size(); count > kMostFilesNamed) {
    files.resize(kMostFilesNamed);
    files.push_back(fmt::format("and {} more", count - kMostFilesNamed));
  }
  return fmt::format("sweepd reads commit {:.12}, and not the uncommitted changes to {}", commit,
                     join(files, ", "));
}

}  // namespace sweepd
