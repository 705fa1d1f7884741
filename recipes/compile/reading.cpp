#include "recipes/compile/reading.hpp"

#include "recipes/base/format.hpp"
#include "recipes/base/problems.hpp"
#include "recipes/compile/arguments.hpp"
#include "recipes/compile/features.hpp"
#include "recipes/compile/own_ports.hpp"
#include "recipes/compile/schema1.hpp"
#include "recipes/srt/speculation.hpp"

namespace sweepd::srt {
namespace {

constexpr int64_t kLargestCount = 4096;
constexpr int64_t kUsualHealthAttempts = 720;

/// Nothing when the key is absent.
std::optional<int64_t> countOf(const Json& block, const char* key, int64_t least = 1,
                               int64_t most = kLargestCount) {
  const Json& value = field(block, key);
  if (value.is_null()) return std::nullopt;
  const auto count = parseInteger(textOf(value));
  if (count >= least && count <= most) return count;
  throw InputError(fmt::format("`{}` must be a whole number from {} to {}, and is {}", key, least,
                               most, dump(value)));
}

Json mappingOf(const Json& block, const char* key) {
  const Json& value = field(block, key);
  if (!value.is_null() && !value.is_object()) {
    throw InputError(fmt::format("`{}` must be a mapping", key));
  }
  return value.is_null() ? Json::object() : value;
}

Environment variablesOf(const Json& block, const char* key = "env") {
  const Json mapping = mappingOf(block, key);
  Environment env;
  for (const auto& [name, value] : mapping.items()) {
    if (!isVariableName(name)) throw InputError("`" + name + "` is not a variable name");
    if (!value.is_null()) env[name] = pythonText(value);
  }
  return env;
}

Strings textsOf(const Json& list) {
  Strings texts;
  for (const auto& item : list) texts.push_back(pythonText(item));
  return texts;
}

template <class Enum>
Enum choiceOf(const Json& value, Enum fallback) {
  return parseEnum<Enum>(textOf(value)).value_or(fallback);
}

Role readRole(const Json& recipe, const Json& block, WorkerRole kind) {
  const Json& owner = block.contains("engine") ? block : recipe;
  const bool isColocated = field(block, "nodes") == "colocate";
  Role role{.kind = kind,
            .engine = choiceOf(engineTypeOf(owner), Engine::Sglang),
            .engineOptions = field(owner, "engine"),
            .nodes = isColocated
                         ? 0
                         : countOf(block, "nodes", kind == WorkerRole::Decode ? 0 : 1).value_or(1),
            .workers = countOf(block, "workers").value_or(1),
            .gpus = countOf(block, "gpus"),
            .args = mappingOf(block, "args"),
            .extraArgs = textsOf(field(block, "extra_args")),
            .env = variablesOf(block),
            .image = textOf(block, "container")};
  const Json& events = field(block, "kv_events");
  if (events == true || events.is_object()) {
    role.kvEvents = events.is_object() ? events : Json::object();
  }
  return role;
}

std::vector<Role> readRoles(const Json& recipe) {
  const Json& blocks = field(recipe, "roles");
  if (blocks.contains("agg")) {
    return {readRole(recipe, field(blocks, "agg"), WorkerRole::Aggregated)};
  }
  std::vector<Role> roles;
  for (const WorkerRole kind : kPrefillAndDecode) {
    if (!blocks.contains(nameOf(kind))) {
      throw InputError(fmt::format("it has no `{}` workers", kind));
    }
    roles.push_back(readRole(recipe, field(blocks, nameOf(kind)), kind));
  }
  return roles;
}

Frontend readFrontend(const Json& block) {
  constexpr int64_t kUsualAdditional = 9;
  Frontend frontend{
      .type = choiceOf(field(block, "type"), FrontendType::Dynamo),
      .place = choiceOf(dig(block, {"placement", "node"}), Place::Head),
      .mostInstances = 1 + countOf(block, "num_additional_frontends", 0).value_or(kUsualAdditional),
      .usesNginx = field(block, "enable_multiple_frontends") != false,
      .bindsToFirstNuma = isTrue(block, "numa_bind"),
      .args = mappingOf(block, "args"),
      .env = variablesOf(block),
      .image = textOf(block, "container_image")};
  if (!isTrue(block, "nginx_session_affinity")) return frontend;
  const std::string header =
      unlessEmpty(textOf(block, "nginx_session_affinity_header")).value_or("X-Dynamo-Session-ID");
  if (!isVariableName(variableName(header))) {
    throw InputError("`" + header + "` is not the name of a header");
  }
  frontend.affinityHeader = header;
  return frontend;
}

Dynamo readDynamo(const Json& block) {
  Dynamo dynamo{.installs = field(block, "install") != false,
                .eventPlane = textOf(block, "event_plane")};
  if (block.contains("request_plane")) dynamo.requestPlane = textOf(block, "request_plane");
  for (const DynamoSource source : allValues<DynamoSource>()) {
    const auto version = unlessEmpty(textOf(field(block, "source"), nameOf(source)));
    if (!version) continue;
    dynamo.source = source;
    dynamo.version = *version;
  }
  return dynamo;
}

std::optional<ServiceProbe> readProbe(const Json& block) {
  if (const Json& http = field(block, "http"); http.contains("port")) {
    return ServiceProbe{textOf(http, "port"),
                        unlessEmpty(textOf(http, "path")).value_or("/health")};
  }
  const auto port =
      unlessEmpty(textOf(block.contains("tcp") ? field(block, "tcp") : block, "port"));
  return port ? std::optional(ServiceProbe{*port}) : std::nullopt;
}

Service readService(const Json& block) {
  const ServiceType type = choiceOf(field(block, "type"), ServiceType::Generic);
  const bool isOnHead = type == ServiceType::Generic || type == ServiceType::MooncakeStore;
  const Place usual = isOnHead ? Place::Head : Place::Infra;
  const std::string start = textOf(block, "start");
  return {.name = unlessEmpty(textOf(block, "name")).value_or(nameOf(type)),
          .type = type,
          .place = choiceOf(dig(block, {"placement", "node"}),
                            type == ServiceType::LmcacheServer ? Place::Workers : usual),
          .startsAfterFrontend =
              start == "after_frontend" || (start.empty() && type == ServiceType::Generic),
          .command = textsOf(field(block, "command")),
          .args = textsOf(field(block, "args")),
          .env = variablesOf(block),
          .preamble = textOf(block, "preamble"),
          .options = mappingOf(block, "options"),
          .probe = readProbe(field(block, "readiness")),
          .image = textOf(block, "container")};
}

std::vector<Service> readServices(const Json& blocks, const Recipe& recipe) {
  const auto isDeclared = [&](const char* type) {
    return std::any_of(blocks.begin(), blocks.end(),
                       [&](const Json& block) { return field(block, "type") == type; });
  };
  const bool needsNats = recipe.dynamo.requestPlane == "nats" || recipe.dynamo.eventPlane == "nats";
  std::vector<Service> services;
  if (recipe.usesDynamo() && !isDeclared("etcd")) {
    services.push_back(readService({{"type", "etcd"}}));
  }
  if (recipe.usesDynamo() && needsNats && !isDeclared("nats")) {
    services.push_back(readService({{"type", "nats"}}));
  }
  for (const auto& block : blocks) {
    if (!isLeftOut(block)) services.push_back(readService(block));
  }
  return services;
}

Strings readMounts(const Json& recipe) {
  Strings mounts = textsOf(field(recipe, "extra_mount"));
  const Json byHostPath = mappingOf(recipe, "container_mounts");
  for (const auto& [source, target] : byHostPath.items()) {
    mounts.push_back(source + ":" + textOf(target));
  }
  for (const auto& mount : mounts) {
    const bool isPlain = mount.starts_with('/') && contains(mount, ':') &&
                         mount.find_first_of("$,") == std::string::npos;
    if (!isPlain) {
      throw InputError("the mount `" + mount + "` must be of the form /HOST/PATH:/CONTAINER/PATH");
    }
  }
  return mounts;
}

Strings optionsOf(const Json& block) {
  Strings options;
  for (const auto& [name, value] : block.items()) {
    if (value.is_null() || value == false) continue;
    std::string text = value == true ? "" : textOf(value);
    // The quotes were meant for an #SBATCH line.
    if (text.size() > 1 && text.starts_with('\'') && text.ends_with('\'')) {
      text = text.substr(1, text.size() - 2);
    }
    options.push_back(text.empty() ? "--" + name : fmt::format("--{}={}", name, text));
  }
  return options;
}

/// [DAYS-]HOURS:MINUTES:SECONDS. Without quotes, YAML has read it as seconds already.
std::optional<Duration> readTimeLimit(const Json& value) {
  constexpr int64_t kLongest = 100'000'000;
  if (value.is_null()) return std::nullopt;
  const Strings parts = split(replaceAll(textOf(value), "-", ":"), ':');
  constexpr std::array<int64_t, 4> kSeconds{1, 60, 3600, 86400};
  const bool hasKnownForm = value.is_number_integer() || parts.size() == 3 || parts.size() == 4;
  int64_t seconds = 0;
  for (size_t i = 0; hasKnownForm && i < parts.size(); ++i) {
    seconds += std::clamp<int64_t>(leadingInteger(parts[parts.size() - 1 - i]), 0, kLongest) *
               kSeconds.at(i);
  }
  if (seconds == 0) {
    throw InputError("`slurm.time_limit` must be of the form HOURS:MINUTES:SECONDS");
  }
  return std::chrono::seconds(seconds);
}

/// The compiler sets the engines' own flags for the model, whatever the recipe says.
bool namesModelFolder(const Json& recipe) {
  for (const auto& role : field(recipe, "roles")) {
    for (const auto& [key, value] : field(role, "args").items()) {
      const bool isSetByCompiler = replaceAll(key, "_", "-") == "model-path";
      const std::string text = textOf(value);
      if (!isSetByCompiler && (text == "/model" || text.starts_with("/model/"))) return true;
    }
  }
  return false;
}

}  // namespace

Recipe readRecipe(Json recipe) {
  constexpr int64_t kMostAttempts = 1'000'000;
  std::set<int> ownPorts = replaceOwnPorts(recipe);
  const Json& resources = field(recipe, "resources");
  const Json& client = field(recipe, "benchmark");
  const Json& health = field(recipe, "health_check");
  // sweepd's containers are writable and remap root in any case, and its steps may use all memory.
  Json srunOptions = mappingOf(recipe, "srun_options");
  dropArguments(srunOptions, {"container-remap-root", "container-writable"});
  if (textOf(srunOptions, "mem") == "0") srunOptions.erase("mem");

  Recipe read{.isSchema1 = isSchema1(recipe),
              .modelPath = textOf(dig(recipe, {"model", "path"})),
              .gpuType = textOf(resources, "gpu_type"),
              .gpusPerNode = countOf(resources, "gpus_per_node"),
              .spreadsWorkers = isTrue(resources, "spread_workers"),
              .roles = readRoles(recipe),
              .frontend = readFrontend(field(recipe, "frontend")),
              .dynamo = readDynamo(field(recipe, "dynamo")),
              .client = {.type = choiceOf(field(client, "type"), ClientType::Custom),
                         .place = choiceOf(dig(client, {"placement", "node"}), Place::Head),
                         .sharesSpareNode = field(client, "colocate_with_frontend") != false,
                         .env = variablesOf(client),
                         .settings = client},
              .environment = variablesOf(recipe, "environment"),
              .setupScript = textOf(recipe, "setup_script"),
              .mounts = readMounts(recipe),
              .sbatchArguments = optionsOf(mappingOf(recipe, "sbatch_directives")),
              .srunArguments = optionsOf(srunOptions),
              .timeLimit = readTimeLimit(dig(recipe, {"slurm", "time_limit"})),
              .healthLimit = std::chrono::seconds(
                  countOf(health, "max_attempts", 1, kMostAttempts).value_or(kUsualHealthAttempts) *
                  countOf(health, "interval_seconds").value_or(10)),
              .namesModelFolder = namesModelFolder(recipe),
              .measuresPower = isTrue(field(recipe, "telemetry"), "enabled"),
              .requiresPower = isTrue(field(recipe, "telemetry"), "required"),
              .ownPorts = std::move(ownPorts)};
  read.services = readServices(field(recipe, "services"), read);
  if (read.servesDirectly() && (read.isDisaggregated() || read.roles[0].workers != 1)) {
    throw InputError(
        fmt::format("`frontend.type: {}` takes exactly one `agg` worker", read.frontend.type));
  }
  if (read.client.type == ClientType::Custom && textOf(client, "command").empty()) {
    throw InputError("`benchmark.type: custom` needs a `command`");
  }
  return read;
}

}  // namespace sweepd::srt
