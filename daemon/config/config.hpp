#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "api/commands/settings.hpp"
#include "cluster/protocol/spec.hpp"
#include "daemon/config/policy.hpp"
#include "daemon/config/pool.hpp"
#include "daemon/config/team.hpp"
#include "recipes/base/logger.hpp"
#include "recipes/catalog/catalog.hpp"
#include "recipes/launch/launch.hpp"

namespace sweepd {

struct Retention {
  Duration interval = 10min;
  Duration logs = Days(30);
  int64_t logBytes = 20'000'000'000;
  Duration workspaces = Days(3);
  int64_t maxWorkspaces = 200;
  int64_t maxRevisions = 10;
  Duration backupInterval = Days(1);
  Duration sweeps = Days(180);
  int64_t maxSweeps = 20'000;
  std::optional<Duration> published;  ///< without it, published sweeps stay for ever
  int64_t backups = 7;
};

enum class LogFormat { Text, JsonLines };

constexpr auto namesOf(LogFormat /*tag*/) {
  return std::to_array<Named<LogFormat>>(
      {{LogFormat::Text, "text"}, {LogFormat::JsonLines, "json"}});
}

/// Whether inputs that changed only by merging the base branch still allow reuse.
enum class ReuseRule { Merged, Strict };

constexpr auto namesOf(ReuseRule /*tag*/) {
  return std::to_array<Named<ReuseRule>>(
      {{ReuseRule::Merged, "merged"}, {ReuseRule::Strict, "strict"}});
}

/// sweepd.yaml. A reload makes a new one, so none ever changes.
struct Config {
  std::filesystem::path file;
  std::filesystem::path stateDir;
  std::filesystem::path repository;
  Duration pollInterval = 5s;
  LogFormat logFormat = LogFormat::Text;
  LogLevel logLevel = LogLevel::Info;
  Strings extraFields;
  std::optional<Rules> rules;  ///< by default the files' format decides
  ReuseRule reuse = ReuseRule::Merged;
  /// sweepd's own, which no job may get with a plain folder.
  std::vector<std::filesystem::path> secretFiles;
  std::string patterns;  ///< JSON
  ArtifactLimits artifacts;
  ApiSettings api;
  Policy policy;
  Retention retention;
  std::vector<Cluster> clusters;
  std::vector<Pool> pools;
  std::vector<Team> teams;
  std::vector<Launch> launches;

  /// Each of these four is null when there is none.
  [[nodiscard]] const Pool* pool(const std::string& name) const;
  [[nodiscard]] const Cluster* cluster(const std::string& name) const;
  [[nodiscard]] const Team* team(const TeamName& name) const;
  /// The one scheduled pool, or else the one whose name the node's name starts with.
  [[nodiscard]] const Pool* poolOfNode(const std::string& node) const;

  /// For a name such as `github:LOGIN`.
  [[nodiscard]] TeamName teamOfMember(const std::string& member) const;

  [[nodiscard]] Strings poolNames() const;
  [[nodiscard]] Strings clusterNames() const;
  [[nodiscard]] NodeSizes nodeSizes() const;
  /// A relative path starts at the configuration's folder, and `~/` at the user's home.
  [[nodiscard]] std::filesystem::path resolve(const std::string& path) const;

  [[nodiscard]] std::filesystem::path databaseFile() const { return stateDir / "sweepd.db"; }
  [[nodiscard]] std::filesystem::path revisionsDir() const { return stateDir / "revisions"; }
  [[nodiscard]] std::filesystem::path backupsDir() const { return stateDir / "backups"; }
  [[nodiscard]] std::filesystem::path operatorTokenFile() const {
    return stateDir / "operator.token";
  }
  /// A running daemon writes its address here.
  [[nodiscard]] std::filesystem::path urlFile() const { return stateDir / "url"; }
  /// Where an attempt's files are kept once it has ended.
  [[nodiscard]] std::filesystem::path keptFilesOf(AttemptId attempt) const {
    return stateDir / "attempts" / std::to_string(attempt.number());
  }
};

}  // namespace sweepd
