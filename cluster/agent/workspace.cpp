#include "cluster/agent/workspace.hpp"

#include <fstream>

#include "cluster/agent/output.hpp"

namespace sweepd {
namespace {

constexpr int64_t kMaxFileBytes = int64_t{64} << 20U;
constexpr int64_t kMaxArtifactBytes = int64_t{512} << 20U;
constexpr int kMaxArtifacts = 500;

}  // namespace

Workspace::Workspace(AttemptFolder folder, const Spec& spec, Environment secrets)
    : folder_(std::move(folder)),
      original_(folder_.revision(spec.revision) / spec.root),
      root_((folder_.workspace() / spec.root / "").parent_path()),
      secrets_(std::move(secrets)) {
  if (!spec.revision.empty()) {
    fs::copy(folder_.revision(spec.revision), folder_.workspace(),
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  fs::create_directories(root_ / "results");
}

std::vector<fs::path> Workspace::resultFiles(const StepSpec& step) const {
  const auto stem = step.env.find("RESULT_FILENAME");
  if (stem == step.env.end()) return {};
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(root_)) {
    std::string name = entry.path().filename();
    if (!name.ends_with(".json") || name.ends_with(".pytorch.json")) continue;
    if (name.starts_with("agg_") && !step.process.empty()) name.erase(0, 4);
    const bool batch = step.conc == 0 && name.starts_with(stem->second + "_");
    if (step.eval ? name.starts_with("results") : name == stem->second + ".json" || batch) {
      files.push_back(entry.path());
    }
  }
  return files;
}

void Workspace::keep(const fs::path& file, const fs::path& destination) const {
  const Fd source = openBeneath(root_, file.lexically_relative(root_));
  if (!source.valid()) return;
  fs::create_directories(destination.parent_path());
  std::ofstream copy(destination, std::ios::binary);
  copy.exceptions(std::ios::failbit | std::ios::badbit);
  Redactor redactor(secrets_);
  const int64_t size = fileSize(source.get());
  constexpr int64_t kPiece = int64_t{1} << 20U;
  // Of a file past the limit, the end says most.
  for (int64_t at = std::max<int64_t>(0, size - kMaxFileBytes); at < size; at += kPiece) {
    copy << redactor.feed(readRange(source.get(), at, kPiece));
  }
  copy << redactor.finish();
  copy.close();
}

void Workspace::clearResults(const StepSpec& step) const {
  for (const auto& file : resultFiles(step)) fs::remove_all(file);
}

void Workspace::keepResults(const StepSpec& step) const {
  for (const auto& file : resultFiles(step)) {
    keep(file, folder_.results(step.slot) / std::to_string(step.conc) / file.filename());
  }
  clearResults(step);
}

void Workspace::keepArtifacts() const {
  int64_t bytes = 0;
  int count = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(root_, fs::directory_options::skip_permission_denied,
                                              error);
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    const fs::path relative = entry->path().lexically_relative(root_);
    const std::string top = *relative.begin();
    if (top != "results" && top != "LOGS" && top != "logs") entry.disable_recursion_pending();
    std::error_code ignored;
    if (!fs::is_regular_file(entry->symlink_status(ignored)) || top.starts_with('.') ||
        fs::exists(original_ / relative, ignored)) {
      continue;
    }
    // A secret inside an archive cannot be blanked.
    if (!secrets_.empty() && (relative.extension() == ".gz" || relative.extension() == ".zip" ||
                              relative.extension() == ".zst")) {
      continue;
    }
    const auto size = static_cast<int64_t>(entry->file_size(ignored));
    if (size > kMaxFileBytes && relative.extension() != ".log") continue;
    bytes += std::min(size, kMaxFileBytes);
    if (bytes > kMaxArtifactBytes || ++count > kMaxArtifacts) return;
    keep(entry->path(), folder_.artifacts() / relative);
  }
}

}  // namespace sweepd
