#include "daemon/config.hpp"

#include <cstring>

#include "cluster/diagnose/patterns.hpp"
#include "cluster/process/child.hpp"
#include "daemon/config_sections.hpp"

namespace sweepd {
namespace embedded {
std::string_view presetLaunches();
}  // namespace embedded

namespace {

constexpr int64_t kHourMs = 3'600'000;

Policy readPolicy(Fields fields) {
  Policy policy;
  policy.retries = fields.integer("retries", policy.retries, 0, 100);
  policy.backoffMs = fields.duration("backoff", policy.backoffMs, true);
  policy.ageingMs = fields.duration("ageing", policy.ageingMs);
  policy.quarantineMs = fields.duration("quarantine", policy.quarantineMs);
  policy.quarantineShare = fields.number("quarantine-share", policy.quarantineShare);
  if (policy.quarantineShare < 0 || policy.quarantineShare >= 1) {
    fields.error("quarantine-share", "must be at least 0 and below 1");
  }
  fields.rejectUnknown();
  return policy;
}

Retention readRetention(Fields fields) {
  const Retention retention{fields.duration("interval", kHourMs / 6),
                            fields.duration("logs", kHourMs * 24 * 30),
                            fields.size("log-size", 20'000'000'000),
                            fields.duration("workspaces", kHourMs * 24 * 3, true),
                            fields.integer("max-workspaces", 200, 0),
                            fields.duration("sweeps", kHourMs * 24 * 180),
                            fields.integer("max-sweeps", 20'000),
                            fields.duration("published", 0),
                            fields.integer("backups", 7)};
  fields.rejectUnknown();
  return retention;
}

std::string readPatterns(Fields fields) {
  static const Strings causes{
      "gpu-oom",          "kv-budget",    "host-oom",       "bad-config",    "model-missing",
      "hub-access",       "image-import", "port-in-use",    "gpu-busy",      "gpu-fault",
      "collective-error", "disk-full",    "shared-storage", "ready-timeout", "engine-crash",
      "requests-failed",  "slurm-abort",  "unknown"};
  if (fields.node()->kind != yaml::Kind::Map) return "";
  Json patterns{{"harmless", fields.texts("harmless")},
                {"waiting", fields.texts("waiting")},
                {"success", fields.texts("success")}};
  for (const auto& node : fields.list("phases")) {
    Fields phase = fields.nested(node, "phases");
    phase.require({"phase", "match"});
    patterns["phases"].push_back({{"phase", phase.text("phase")}, {"match", phase.texts("match")}});
    phase.rejectUnknown();
  }
  for (const auto& node : fields.list("signatures")) {
    Fields rule = fields.nested(node, "signatures");
    rule.require({"cause", "blame", "match"});
    patterns["signatures"].push_back(
        {{"cause", rule.choice("cause", causes)},
         {"blame", rule.choice("blame", {"recipe", "node", "transient"})},
         {"match", rule.texts("match")},
         {"unless", rule.texts("unless")},
         {"tier", rule.integer("tier", 2, 1, 8)},
         {"fatal", rule.flag("fatal")}});
    rule.rejectUnknown();
  }
  fields.rejectUnknown();
  try {
    const Patterns compiled(dump(patterns));
  } catch (const std::length_error& error) {
    fields.error("", error.what());
  }
  return dump(patterns);
}

}  // namespace

std::filesystem::path resolvePath(const Config& config, const std::string& path) {
  const fs::path full = path.starts_with("~/")
                            ? fs::path(currentEnvironment()["HOME"]) / path.substr(2)
                            : config.file.parent_path() / path;
  return (full.lexically_normal() / "").parent_path();
}

const yaml::NodePtr& presets() {
  static const yaml::NodePtr parsed = [] {
    Problems problems;
    auto node = yaml::parse(embedded::presetLaunches(), "presets.yaml", problems);
    problems.throwIfErrors();
    return node;
  }();
  return parsed;
}

std::string readSecret(const std::filesystem::path& file) {
  const auto content = readFile(file, 1U << 16U);
  if (!content) {
    throw InputError("cannot read the secret " + file.string() + ": " + std::strerror(errno));
  }
  std::string secret(trim(yaml::normalise(*content, Where::in(file, 1))));
  if (secret.empty()) throw InputError("the secret " + file.string() + " is empty");
  return secret;
}

Config parseConfig(std::string_view text, const std::filesystem::path& file, Problems& problems) {
  Config config{.file = fs::absolute(file)};
  const auto root = yaml::parse(text, file, problems);
  if (!root) return config;
  Fields top(root, "", problems);
  top.require({"repository"});
  config.stateDir = resolvePath(config, top.text("state-dir", "state"));
  config.repository = resolvePath(config, top.text("repository"));
  config.pollMs = top.duration("poll-interval", config.pollMs);
  config.logFormat = top.choice("log-format", {"text", "json"}, "text");
  config.logLevel = top.choice("log-level", {"debug", "info", "warning", "error"}, "info");
  config.extraFields = top.texts("extra-fields");
  if (top.has("rules")) {
    config.rules =
        top.choice("rules", {"2026-08", "latest"}) == "latest" ? Rules::Latest : Rules::August2026;
  }
  config.strictReuse = top.choice("reuse", {"merged", "strict"}) == "strict";
  config.patterns = readPatterns(top.child("patterns"));
  config.policy = readPolicy(top.child("policy"));
  config.retention = readRetention(top.child("retention"));
  readApiSettings(top, config);
  readClusters(top, config);
  config.launches = readLaunches(top, presets());
  top.rejectUnknown();
  return config;
}

Config loadConfig(const std::filesystem::path& file, Problems& problems) {
  const auto text = readFile(file, yaml::kMaxBytes + 1);
  if (!text) throw InputError("cannot read " + file.string() + ": " + std::strerror(errno));
  Config config = parseConfig(*text, file, problems);
  if (std::error_code ignored;
      !config.repository.empty() && !fs::is_directory(config.repository, ignored)) {
    problems.error(Where::in(file), "repository", config.repository.string() + " is not a folder");
  }
  return config;
}

const Pool* poolOfNode(const Config& config, const std::string& node) {
  std::vector<const Pool*> pools;
  for (const auto& pool : config.pools) {
    if (pool.slurm) pools.push_back(&pool);
  }
  if (pools.size() > 1) {
    std::erase_if(pools, [&](const Pool* pool) { return !node.starts_with(pool->name); });
  }
  return pools.size() == 1 ? pools[0] : nullptr;
}

NodeSizes Config::nodeSizes() const {
  NodeSizes sizes;
  for (const auto& pool : pools) {
    for (const auto& runner : pool.runners) sizes.emplace_back(runner, pool.gpusPerNode);
  }
  return sizes;
}

const Pool* Config::pool(const std::string& name) const {
  const auto found = std::ranges::find(pools, name, &Pool::name);
  return found == pools.end() ? nullptr : &*found;
}

const Cluster* Config::cluster(const std::string& name) const {
  const auto found = std::ranges::find(clusters, name, &Cluster::name);
  return found == clusters.end() ? nullptr : &*found;
}

}  // namespace sweepd
