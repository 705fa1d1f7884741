#include "daemon/config/reading.hpp"

#include "daemon/config/sections.hpp"
#include "daemon/config/user_files.hpp"
#include "recipes/launch/reading.hpp"

namespace sweepd {
namespace embedded {
std::string_view presetLaunches();
}  // namespace embedded

namespace {

constexpr int64_t kMaxRetries = 100;

Policy readPolicy(Fields fields) {
  Policy policy;
  policy.retries = fields.integer("retries", policy.retries, 0, kMaxRetries);
  policy.backoff = fields.durationOrZero("backoff", policy.backoff);
  policy.ageing = fields.duration("ageing", policy.ageing);
  policy.shareWindow = fields.duration("share-window", policy.shareWindow);
  policy.storageWait = fields.duration("storage-wait", policy.storageWait);
  policy.quarantine = fields.duration("quarantine", policy.quarantine);
  policy.quarantineShare = fields.number("quarantine-share", policy.quarantineShare);
  if (policy.quarantineShare < 0 || policy.quarantineShare >= 1) {
    fields.error("quarantine-share", "must be at least 0 and below 1");
  }
  fields.rejectUnknown();
  return policy;
}

Retention readRetention(Fields fields) {
  Retention retention;
  retention.interval = fields.duration("interval", retention.interval);
  retention.logs = fields.duration("logs", retention.logs);
  retention.logBytes = fields.size("log-size", retention.logBytes);
  retention.workspaces = fields.durationOrZero("workspaces", retention.workspaces);
  retention.maxWorkspaces = fields.integer("max-workspaces", retention.maxWorkspaces, 0);
  retention.sweeps = fields.duration("sweeps", retention.sweeps);
  retention.maxSweeps = fields.integer("max-sweeps", retention.maxSweeps);
  retention.published = fields.duration("published");
  retention.maxRevisions = fields.integer("max-revisions", retention.maxRevisions, 0);
  retention.backupInterval = fields.durationOrZero("backup-interval", retention.backupInterval);
  retention.backups = fields.integer("backups", retention.backups);
  fields.rejectUnknown();
  return retention;
}

std::optional<Rules> readRules(Fields& top) {
  if (!top.has("rules")) return std::nullopt;
  return top.choice("rules", {"2026-08", "latest"}) == "latest" ? Rules::September2026
                                                                : Rules::August2026;
}

ArtifactLimits readArtifactLimits(Fields fields) {
  ArtifactLimits limits;
  limits.fileBytes = fields.size("file-size", limits.fileBytes);
  limits.totalBytes = fields.size("total-size", limits.totalBytes);
  limits.files = fields.integer("files", limits.files);
  limits.keepsArchivesDespiteSecrets = fields.flag("keep-archives");
  fields.rejectUnknown();
  return limits;
}

}  // namespace

const yaml::NodePtr& presets() {
  static const yaml::NodePtr parsed = [] {
    Problems problems;
    auto node = yaml::parse(embedded::presetLaunches(), "presets.yaml", problems);
    problems.throwIfErrors();
    return node;
  }();
  return parsed;
}

Config parseConfig(std::string_view text, const fs::path& file, Problems& problems) {
  Config config{.file = fs::absolute(file)};
  const auto root = yaml::parse(text, file, problems);
  if (!root) return config;

  Fields top(root, "", problems);
  top.require({"repository"});
  config.stateDir = config.resolve(top.text("state-dir", "state"));
  config.repository = config.resolve(top.text("repository"));
  config.pollInterval = top.duration("poll-interval", config.pollInterval);
  config.logFormat = top.choice<LogFormat>("log-format").value_or(config.logFormat);
  config.logLevel = top.choice<LogLevel>("log-level").value_or(config.logLevel);
  config.extraFields = top.texts("extra-fields");
  config.rules = readRules(top);
  config.reuse = top.choice<ReuseRule>("reuse").value_or(config.reuse);
  config.patterns = readPatterns(top.child("patterns"));
  config.policy = readPolicy(top.child("policy"));
  config.retention = readRetention(top.child("retention"));
  config.artifacts = readArtifactLimits(top.child("artifacts"));
  readClusters(top, config);
  readTeams(top, config);
  readApiSettings(top, config);
  config.launches = readLaunches(top, presets());
  top.rejectUnknown();
  return config;
}

Config loadConfig(const fs::path& file, Problems& problems) {
  Config config = parseConfig(readUserFile(file), file, problems);
  std::error_code ignored;
  if (!config.repository.empty() && !fs::is_directory(config.repository, ignored)) {
    problems.error(Where::in(file), "repository", config.repository.string() + " is not a folder");
  }
  return config;
}

}  // namespace sweepd
