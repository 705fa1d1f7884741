#include "recipes/srt/fragment.hpp"

#include "recipes/base/format.hpp"
#include "recipes/srt/bundle.hpp"
#include "recipes/srt/speculation.hpp"

namespace sweepd {
namespace {

constexpr std::string_view kKeysOfRow =
    "/model/path /model/container /model/precision /identity/model/repo /identity/container/image "
    "/benchmark/concurrencies /telemetry/enabled /telemetry/dcgm_exporter/port";

constexpr std::string_view kVariablesOfRow =
    "MODEL CONC CONC_LIST IMAGE MODEL_PREFIX FRAMEWORK PRECISION DISAGG DURATION MAX_MODEL_LEN "
    "KV_OFFLOAD_BACKEND KV_OFFLOAD_BACKEND_METADATA ROUTER_METADATA KV_P2P_TRANSFER POWER "
    "REQUIRE_POWER IS_AGENTIC SCENARIO_TYPE RUN_EVAL EVAL_ONLY";

/// A setup script that installs a component in the version that the row names.
struct Installer {
  const char* script;
  const char* rowKey;
  const char* component;
  const char* variable;
};

constexpr Installer kVllmRouter{"vllm-router.sh", "router", "vllm-router", "ROUTER_VERSION"};
constexpr auto kInstallers = std::to_array<Installer>(
    {kVllmRouter,
     {"glm5.3-tilert-rocm.sh", "router", "tilert-pd-router", "ROUTER_VERSION"},
     {"vllm-mooncake.sh", "kv-offload-backend", "mooncake", "KV_OFFLOAD_BACKEND_VERSION"},
     {"kimik3-b300-mooncake.sh", "kv-offload-backend", "mooncake", "KV_OFFLOAD_BACKEND_VERSION"},
     {"lmcache-mp-rocm.sh", "kv-offload-backend", "lmcache", "KV_OFFLOAD_BACKEND_VERSION"}});

Strings variablesOfRow(const MatrixRow& entry, Rules rules) {
  const bool isAgentic = entry.row.isAgentic();
  Strings names = words(kVariablesOfRow);
  append(names, words(isAgentic ? "RESULT_DIR AGENTIC_OUTPUT_DIR HF_HUB_CACHE HUGGINGFACE_HUB_CACHE"
                                : "ISL OSL RANDOM_RANGE_RATIO USE_CHAT_TEMPLATE"));
  if (!entry.row.isMultinode()) {
    append(names, words("TP EP_SIZE PP_SIZE DCP_SIZE PCP_SIZE DP_ATTENTION GPU_COUNT"));
    if (isAgentic && rules == Rules::November2026) names.emplace_back("ENABLE_AGENTX_POWER");
    return names;
  }

  if (isAgentic) {
    append(names, words("AIPERF_DATASET_MMAP_CACHE_DIR IS_MULTINODE ENABLE_AGENTX_POWER"));
  }
  append(names, words("SPEC_DECODING KV_OFFLOADING TOTAL_CPU_DRAM_GB PREFILL_DWDP_SIZE"));
  Strings ofWorker = words("NUM_WORKERS TP PP_SIZE DCP_SIZE PCP_SIZE EP DP_ATTN");
  if (entry.recipe->statesGpus) ofWorker.emplace_back("GPUS_PER_WORKER");
  for (const auto& name : ofWorker) append(names, {"PREFILL_" + name, "DECODE_" + name});
  return names;
}

void findVersionVariables(const Json& block, std::set<std::string>& found) {
  if (!block.is_structured()) return;
  for (const auto& installer : kInstallers) {
    const bool setsIt = field(block, "env").contains(installer.variable) ||
                        field(block, "environment").contains(installer.variable);
    if (setsIt) found.insert(installer.variable);
  }
  for (const auto& value : block) findVersionVariables(value, found);
}

std::string versionOf(const Installer& installer, const Row& row) {
  const Json& component = field(row.json(), installer.rowKey);
  if (field(component, "name") == installer.component && component.contains("version")) {
    return textOf(component, "version");
  }
  throw InputError(
      fmt::format("it installs {0}, so the row needs `{1}: {{name: {0}, version: ...}}`",
                  installer.component, installer.rowKey));
}

void checkPinnedRouter(const Json& env, const Row& row) {
  for (const auto& requirement : words(textOf(env, "SETUP_PIP_PACKAGES"))) {
    const std::string package = requirement.substr(0, requirement.find_first_of("=<>!~[@;"));
    if (replaceUnless(lowercase(package), "", '-') != kVllmRouter.component) continue;
    const std::string pinned = package + "==" + versionOf(kVllmRouter, row);
    if (requirement != pinned) throw InputError("SETUP_PIP_PACKAGES must pin " + pinned);
  }
}

void addComponentVersions(Json& recipe, const Row& row) {
  for (const auto& installer : kInstallers) {
    if (field(recipe, "setup_script") == installer.script) {
      recipe["environment"][installer.variable] = versionOf(installer, row);
    }
    if (!field(recipe, "services").is_array()) continue;
    for (auto& service : recipe["services"]) {
      if (mentions(textOf(service, "preamble"), std::string("/configs/") + installer.script)) {
        service["env"][installer.variable] = versionOf(installer, row);
      }
    }
  }
  checkPinnedRouter(field(recipe, "environment"), row);
  checkPinnedRouter(dig(recipe, {"frontend", "env"}), row);
  for (const auto& role : field(recipe, "roles")) checkPinnedRouter(field(role, "env"), row);
}

void addModel(Json& recipe, const Row& row) {
  const Json model{
      {"path", "hf:" + row.model()}, {"container", row.image()}, {"precision", row.precision()}};
  recipe["model"] = mergeRecipes(field(recipe, "model"), model, NullMeans::Value);
  if (dig(recipe, {"identity", "model"}).is_object()) {
    recipe["identity"]["model"]["repo"] = row.model();
  }
  if (dig(recipe, {"identity", "container"}).is_object()) {
    recipe["identity"]["container"]["image"] = replaceAll(row.image(), "#", "/");
  }
}

Json workerVariables(const Row& row) {
  if (!row.isMultinode()) return {{"GPU_COUNT", std::to_string(row.gpus())}};
  Json variables;
  for (const WorkerRole role : kPrefillAndDecode) {
    const std::string prefix = variableName(nameOf(role));
    variables[prefix + "_NUM_WORKERS"] = std::to_string(row.shape(role).workers);
    variables[prefix + "_GPUS_PER_WORKER"] = std::to_string(row.shape(role).gpusPerWorker());
  }
  return variables;
}

Json clientVariables(const Json& recipe, const MatrixRow& entry, Rules rules) {
  const Row& row = entry.row;
  Json env = entry.recipe->statesGpus ? workerVariables(row) : Json::object();
  if (!row.isAgentic()) env.update({{"ISL", row.text("isl")}, {"OSL", row.text("osl")}});
  if (row.isMultinode()) return env;

  env["MODEL"] = row.model();
  if (!row.isAgentic()) {
    const bool speculates =
        draftingOf(engineTypeOf(recipe), dig(recipe, {"roles", "agg", "args"})).has_value();
    env.update({{"RANDOM_RANGE_RATIO", "0.8"}, {"USE_CHAT_TEMPLATE", textOf(speculates)}});
  }
  if (rules != Rules::November2026) return env;
  env["REQUIRE_POWER"] = row.requiresPower() ? "1" : "0";
  if (row.isAgentic()) env["ENABLE_AGENTX_POWER"] = "1";
  return env;
}

}  // namespace

void checkFragment(const Json& file, const MatrixRow& entry, Rules rules) {
  const bool isSingleNode = !entry.row.isMultinode();
  Strings pointers = words(kKeysOfRow);
  if (isSingleNode && rules == Rules::November2026) pointers.emplace_back("/telemetry/required");
  for (const auto& name : variablesOfRow(entry, rules)) {
    pointers.push_back("/benchmark/env/" + name);
  }

  std::set<std::string> found;
  const Json blocks = isBundle(file) ? file : Json{{"base", file}};
  for (const auto& [name, block] : blocks.items()) {
    // A variant may name the concurrency that it is tuned for.
    const bool mayNameConcurrency = isSingleNode && name != "base";
    for (const auto& pointer : pointers) {
      if (mayNameConcurrency && pointer == "/benchmark/env/CONC") continue;
      if (block.contains(Json::json_pointer(pointer))) {
        found.insert(replaceAll(pointer.substr(1), "/", "."));
      }
    }
  }
  if (rules == Rules::November2026) findVersionVariables(file, found);
  if (found.empty()) return;
  throw InputError(fmt::format("remove {} from the fragment: the master config sets that",
                               fmt::join(found, ", ")));
}

Json withWorkersOfRow(Json recipe, const Row& row) {
  std::map<std::string, WorkerShape> shapes;
  if (row.isDisaggregated()) {
    for (const WorkerRole role : kPrefillAndDecode) shapes[nameOf(role)] = row.shape(role);
  } else {
    shapes["agg"] = row.shape(WorkerRole::Aggregated);
  }
  const Json& roles = field(recipe, "roles");
  const bool hasThoseRoles =
      roles.size() == shapes.size() &&
      std::ranges::all_of(shapes, [&](const auto& shape) { return roles.contains(shape.first); });
  if (!hasThoseRoles) {
    throw InputError("its roles must be exactly " + join(keysOf(shapes), " and "));
  }
  for (const auto& [name, shape] : shapes) {
    recipe["roles"][name]["workers"] = shape.workers;
    recipe["roles"][name]["gpus"] = shape.gpusPerWorker();
  }
  return recipe;
}

Json withValuesOfRow(Json recipe, const MatrixRow& entry, Rules rules) {
  addModel(recipe, entry.row);
  Json env = mergeRecipes(dig(recipe, {"benchmark", "env"}), clientVariables(recipe, entry, rules),
                          NullMeans::Value);
  recipe["benchmark"]["env"] = std::move(env);
  if (rules != Rules::November2026) return recipe;
  if (!entry.row.isMultinode()) recipe["telemetry"]["required"] = entry.row.requiresPower();
  addComponentVersions(recipe, entry.row);
  return recipe;
}

}  // namespace sweepd
