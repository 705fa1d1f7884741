#pragma once

#include "cluster/protocol/folder.hpp"
#include "cluster/protocol/spec.hpp"
#include "recipes/base/energy_log.hpp"
#include "recipes/base/failure.hpp"

namespace sweepd::agent {

/// The attempt's own writable copy of the revision, and the files that are taken out of it.
class Workspace {
 public:
  Workspace(AttemptFolder folder, const Spec& spec, Environment secrets);

  /// The project's root, where commands run.
  [[nodiscard]] const fs::path& root() const { return root_; }

  /// By their paths from the root.
  void writeFiles(const std::map<std::string, std::string>& files) const;

  /// Removes what could pass for this step's result, so that only a file it writes itself counts.
  void clearResults(const StepSpec& step);
  /// Where the step left no result, gives that name to a file that a known client wrote under its
  /// own.
  void adoptClientFile(const StepSpec& step) const;
  [[nodiscard]] bool lacksResults(const StepSpec& step) const;
  /// Keeps each result file whole, or gives the reason why it cannot.
  [[nodiscard]] std::optional<Failure> keepResults(const StepSpec& step);
  void keepEnergyLog(const StepSpec& step, const EnergyLog& log) const;

  /// Keeps the logs and other files that the commands left, without secrets and within size limits.
  /// It lists those that it leaves out.
  void keepArtifacts() const;

 private:
  using FileTimes = std::map<fs::path, fs::file_time_type>;

  [[nodiscard]] fs::path resultsFolder(const StepSpec& step) const;
  [[nodiscard]] Strings resultFiles(const StepSpec& step) const;
  [[nodiscard]] FileTimes clientFiles(const StepSpec& step) const;
  [[nodiscard]] bool isArtifact(const fs::directory_entry& entry, const fs::path& name) const;
  [[nodiscard]] std::optional<std::string> reasonToLeaveOut(const fs::path& name, int64_t size,
                                                            int64_t keptBytes,
                                                            int64_t keptFiles) const;
  void copyRedacted(const Fd& source, int64_t offset, const fs::path& destination) const;
  /// Follows links, as long as they stay inside the workspace.
  [[nodiscard]] std::optional<Fd> openResult(const std::string& name) const;
  void keepArtifact(const fs::path& name) const;

  AttemptFolder folder_;
  std::optional<fs::path> original_;
  fs::path root_;
  fs::path rootInContainer_;
  Environment secrets_;
  /// Without those that are part of the job's public settings, such as of the model's id.
  Environment secretsOfResults_;
  FileTimes earlierClientFiles_;
  ArtifactLimits limits_;
};

}  // namespace sweepd::agent
