#include "cluster/agent/run/workspace.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "cluster/agent/run/journal.hpp"
#include "cluster/agent/worker/output.hpp"
#include "cluster/agent/worker/redactor.hpp"
#include "recipes/base/artifact_names.hpp"

namespace sweepd::agent {
namespace {

constexpr size_t kMostNamedAsLeftOut = 1000;
constexpr auto kResultStem = "RESULT_FILENAME";
constexpr std::array kOutputFolders{"results", "LOGS", "logs"};
constexpr std::array kPublishedSettings{
    "MODEL",         "MODEL_PREFIX", "IMAGE",  "FRAMEWORK",     "PRECISION",         "RUNNER_TYPE",
    "SPEC_DECODING", "DP_ATTENTION", "DISAGG", "SCENARIO_TYPE", "RECIPE_FINGERPRINT"};
constexpr std::array kArchiveExtensions{".gz", ".zip", ".zst"};

bool isResultName(std::string_view name, const std::string& stem, const StepSpec& step) {
  constexpr std::string_view kProcessedPrefix = "agg_";
  if (!name.ends_with(".json") || name.ends_with(".pytorch.json")) return false;
  if (name.starts_with(kProcessedPrefix) && !step.process.empty()) {
    name.remove_prefix(kProcessedPrefix.size());
  }
  if (step.eval) return name.starts_with("results");
  const bool isOneOfSeveral = !step.conc && name.starts_with(stem + "_");
  return name == stem + ".json" || isOneOfSeveral;
}

}  // namespace

Workspace::Workspace(AttemptFolder folder, const Spec& spec, Environment secrets)
    : folder_(std::move(folder)),
      root_((folder_.workspace() / spec.root / "").parent_path()),
      rootInContainer_(spec.container.workspace),
      secrets_(std::move(secrets)),
      secretsOfResults_(secrets_),
      limits_(spec.artifacts) {
  for (const auto& [name, value] : spec.env) {
    if (!contains(kPublishedSettings, name)) continue;
    std::erase_if(secretsOfResults_, [&published = value](const auto& secret) {
      return mentions(published, secret.second);
    });
  }
  if (spec.revision) {
    const fs::path revision = folder_.revision(*spec.revision);
    original_ = revision / spec.root;
    fs::copy(revision, folder_.workspace(),
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  fs::create_directories(root_ / "results");
}

void Workspace::writeFiles(const std::map<std::string, std::string>& files) const {
  for (const auto& [path, text] : files) {
    fs::create_directories((root_ / path).parent_path());
    writeAtomically(root_ / path, text, 0644);
  }
}

Strings Workspace::resultFiles(const StepSpec& step) const {
  if (!step.env.contains(kResultStem)) return {};
  Strings names;
  for (const auto& entry : fs::directory_iterator(root_)) {
    const std::string name = entry.path().filename();
    if (isResultName(name, step.env.at(kResultStem), step)) names.push_back(name);
  }
  return names;
}

bool Workspace::lacksResults(const StepSpec& step) const {
  return step.env.contains(kResultStem) && resultFiles(step).empty();
}

void Workspace::clearResults(const StepSpec& step) {
  for (const auto& name : resultFiles(step)) fs::remove_all(root_ / name);
  earlierClientFiles_ = clientFiles(step);
}

Workspace::FileTimes Workspace::clientFiles(const StepSpec& step) const {
  if (step.eval || !step.env.contains(kResultStem)) return {};
  FileTimes files;
  for (const std::string& pattern :
       {step.env.at(kResultStem) + ".jsonl", std::string("benchmarks.json"),
        std::string("profile_export_aiperf.json"), std::string("*/profile_export_aiperf.json"),
        std::string("artifacts/*/profile_export_aiperf.json")}) {
    for (const auto& path : expandGlob(root_, pattern)) files[path] = fs::last_write_time(path);
  }
  return files;
}

void Workspace::adoptClientFile(const StepSpec& step) const {
  if (!lacksResults(step)) return;
  for (const auto& [path, time] : clientFiles(step)) {
    const bool isOfThisStep =
        !earlierClientFiles_.contains(path) || earlierClientFiles_.at(path) != time;
    if (!isOfThisStep) continue;
    const fs::path adopted = root_ / (step.env.at(kResultStem) + ".json");
    if (!fs::is_symlink(path)) return fs::rename(path, adopted);
    // A relative link would lead elsewhere from its new folder.
    fs::create_symlink(path.parent_path() / fs::read_symlink(path), adopted);
    fs::remove(path);
    return;
  }
}

void Workspace::copyRedacted(const Fd& source, int64_t offset, const fs::path& destination) const {
  fs::create_directories(destination.parent_path());
  const Fd copy(open(destination.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  const auto require = [&](bool succeeded) {
    if (!succeeded) throwErrno("cannot write " + destination.string());
  };
  require(copy.valid());
  Redactor redactor(secrets_);
  const int64_t size = fileSize(source.get());
  for (; offset < size; offset += kMebibyte) {
    require(writeAll(copy.get(), redactor.feed(readRange(source.get(), offset, kMebibyte))));
  }
  require(writeAll(copy.get(), redactor.finish()));
  // Shared storage may report a failed write only when a descriptor of the file is closed.
  require(::close(dup(copy.get())) == 0);
}

std::optional<Fd> Workspace::openResult(const std::string& name) const {
  std::error_code error;
  fs::path path = root_ / name;
  // A link that was made in a container may hold that container's path.
  const fs::path inContainer = fs::read_symlink(path, error).lexically_relative(rootInContainer_);
  if (!inContainer.empty() && *inContainer.begin() != ".." && !rootInContainer_.empty()) {
    path = root_ / inContainer;
  }
  const fs::path workspace = fs::canonical(folder_.workspace());
  const fs::path target = fs::canonical(path, error).lexically_relative(workspace);
  auto file = error ? std::nullopt : openBeneath(workspace, target);
  if (!file) say(name + " is not read, since it is not a file inside the workspace");
  return file;
}

fs::path Workspace::resultsFolder(const StepSpec& step) const {
  return folder_.results(step.slot) / std::to_string(step.conc.value_or(0));
}

void Workspace::keepEnergyLog(const StepSpec& step, const EnergyLog& log) const {
  fs::create_directories(resultsFolder(step));
  writeAtomically(resultsFolder(step) / kEnergyLogName, wire::toLine(log), 0644);
}

std::optional<Failure> Workspace::keepResults(const StepSpec& step) {
  const fs::path destination = resultsFolder(step);
  for (const auto& name : resultFiles(step)) {
    const auto source = openResult(name);
    if (!source) continue;
    const int64_t size = fileSize(source->get());
    if (size > kMaxResultBytes) return resultTooLarge(name, size);
    std::string text = readRange(source->get(), 0, size);
    if (!secretsOfResults_.empty()) text = redactResult(text, secretsOfResults_);
    fs::create_directories(destination);
    writeAtomically(destination / name, text, 0644);
  }
  clearResults(step);
  return std::nullopt;
}

bool Workspace::isArtifact(const fs::directory_entry& entry, const fs::path& name) const {
  std::error_code ignored;
  if (!fs::is_regular_file(entry.symlink_status(ignored)) || name.string().starts_with('.')) {
    return false;
  }
  const bool cameWithRevision = original_ && fs::exists(*original_ / name, ignored);
  return !cameWithRevision;
}

std::optional<std::string> Workspace::reasonToLeaveOut(const fs::path& name, int64_t size,
                                                       int64_t keptBytes, int64_t keptFiles) const {
  const bool mayHideSecret =
      !secrets_.empty() && contains(kArchiveExtensions, name.extension().string());
  if (mayHideSecret && !limits_.keepsArchivesDespiteSecrets)
    return "an archive may hide a secret; see `artifacts.keep-archives`";
  if (size > limits_.fileBytes && name.extension() != ".log")
    return "it is past `artifacts.file-size`";
  if (keptBytes + std::min(size, limits_.fileBytes) > limits_.totalBytes)
    return "it is past `artifacts.total-size`";
  if (keptFiles >= limits_.files) return "it is past `artifacts.files`";
  return std::nullopt;
}

void Workspace::keepArtifact(const fs::path& name) const {
  try {
    const auto source = openBeneath(root_, name);
    if (!source) return;
    // Of a log past the limit, the end says most.
    const int64_t offset = std::max<int64_t>(0, fileSize(source->get()) - limits_.fileBytes);
    copyRedacted(*source, offset, folder_.artifacts() / name);
  } catch (const std::system_error& error) {
    say(fmt::format("not every file could be kept: {}", error.what()));
  }
}

void Workspace::keepArtifacts() const {
  int64_t bytes = 0;
  int64_t count = 0;
  Json leftOut = Json::array();
  std::error_code error;
  fs::recursive_directory_iterator entry(root_, fs::directory_options::skip_permission_denied,
                                         error);
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    const fs::path name = entry->path().lexically_relative(root_);
    if (!contains(kOutputFolders, name.begin()->string())) entry.disable_recursion_pending();
    if (!isArtifact(*entry, name)) continue;
    std::error_code ignored;
    const auto size = static_cast<int64_t>(entry->file_size(ignored));
    if (const auto reason = reasonToLeaveOut(name, size, bytes, count)) {
      if (leftOut.size() < kMostNamedAsLeftOut)
        leftOut.push_back({{"name", name.string()}, {"size", size}, {"reason", *reason}});
      continue;
    }
    bytes += std::min(size, limits_.fileBytes);
    ++count;
    keepArtifact(name);
  }
  if (leftOut.empty()) return;
  say(fmt::format("{} files are not kept; {} says why", leftOut.size(), kLeftOutList));
  try {
    fs::create_directories(folder_.artifacts());
    writeAtomically(folder_.path() / kLeftOutList, redactResult(wire::toLine(leftOut), secrets_),
                    0644);
  } catch (const std::system_error& failure) {
    say(failure.what());
  }
}

}  // namespace sweepd::agent
