#include "recipes/launch/environment.hpp"

#include "recipes/base/format.hpp"
#include "recipes/hash/sha256.hpp"

namespace sweepd {
namespace {

std::string asDigit(bool value) { return value ? "1" : "0"; }

/// A field such as `path` must not take the shell's or the loader's own variable.
std::string harmlessName(const std::string& name) {
  constexpr std::array kTaken{"PATH", "HOME", "USER",   "SHELL", "PWD",
                              "IFS",  "ENV",  "BASH_*", "LD_*",  "PYTHON*"};
  const bool isTaken =
      std::ranges::any_of(kTaken, [&](const char* taken) { return globMatch(taken, name); });
  return isTaken ? "ROW_" + name : name;
}

void addExtraFields(Environment& env, const std::string& prefix, const Json& block,
                    const Strings& extraFields) {
  for (const auto& key : extraFields) {
    if (block.contains(key)) env[harmlessName(prefix + variableName(key))] = textOf(block, key);
  }
}

void addWorker(Environment& env, const Row& row, WorkerRole role, const Strings& extraFields) {
  static const Environment keysByVariable{{"NUM_WORKERS", "num-worker"},
                                          {"TP", "tp"},
                                          {"PP_SIZE", "pp"},
                                          {"DCP_SIZE", "dcp-size"},
                                          {"PCP_SIZE", "pcp-size"},
                                          {"EP", "ep"},
                                          {"DP_ATTN", "dp-attn"},
                                          {"HARDWARE", "hardware"}};
  const Json& block = row.block(role);
  const std::string prefix = variableName(nameOf(role)) + "_";
  for (const auto& [variable, key] : keysByVariable) env[prefix + variable] = textOf(block, key);
  addExtraFields(env, prefix, block, extraFields);
  addExtraFields(env, prefix, block, {"gpus-per-worker"});
  const Json& settings = field(block, "additional-settings");
  env[prefix + "ADDITIONAL_SETTINGS"] = settings.is_array() ? dump(settings) : "[]";
}

void addMultinode(Environment& env, const Row& row, const Strings& extraFields) {
  for (const WorkerRole role : kPrefillAndDecode) addWorker(env, row, role, extraFields);
  env["PREFILL_DWDP_SIZE"] = std::to_string(row.shape(WorkerRole::Prefill).dwdp);
  env["CONC_LIST"] = fmt::format("{}", fmt::join(row.concurrencies(), " "));
  env["EVAL_CONC"] = row.isEval() ? fmt::format("{}", fmt::join(row.evalConcurrencies(), " ")) : "";
  if (row.isAgentic()) {
    env["CONC"] = std::to_string(integerOf(row.json(), "eval-conc", row.lowestConcurrency()));
  } else {
    env["CONC"] = "";
    env["TOTAL_CPU_DRAM_GB"] = "600";
  }
  overlay(env, row.additionalSettings());
}

void addSingleNode(Environment& env, const Row& row) {
  static const Environment keysByVariable{{"TP", "tp"},
                                          {"PP_SIZE", "pp"},
                                          {"DCP_SIZE", "dcp-size"},
                                          {"PCP_SIZE", "pcp-size"},
                                          {"EP_SIZE", "ep"},
                                          {"DP_ATTENTION", "dp-attn"},
                                          {"CONC", "conc"}};
  for (const auto& [variable, key] : keysByVariable) env[variable] = row.text(key);
}

/// A key that the block lacks gives no digits, as in InferenceX's workflows.
std::string parallelismInStem(const Json& block) {
  return fmt::format("tp{}-pp{}-dcp{}-pcp{}-ep{}", textOf(block, "tp"), textOf(block, "pp"),
                     textOf(block, "dcp-size"), textOf(block, "pcp-size"), textOf(block, "ep"));
}

std::string workersInStem(const Row& row) {
  if (!row.isMultinode()) return parallelismInStem(row.json()) + "-dpa" + row.text("dp-attn");
  Strings roles;
  for (const WorkerRole role : kPrefillAndDecode) {
    const Json& block = row.block(role);
    roles.push_back(fmt::format("{}-{}-dp{}-nw{}", role, parallelismInStem(block),
                                textOf(block, "dp-attn"), textOf(block, "num-worker")));
  }
  return join(roles, "_");
}

}  // namespace

Environment rowEnvironment(const Row& row, const Strings& extraFields) {
  const Json& fields = row.json();
  Environment env{{"SCENARIO_TYPE", row.isAgentic() ? "agentic-coding" : "fixed-seq-len"},
                  {"SCENARIO_SUBDIR", row.isAgentic() ? "agentic/" : "fixed_seq_len/"},
                  {"IS_AGENTIC", asDigit(row.isAgentic())},
                  {"IS_MULTINODE", textOf(row.isMultinode())},
                  {"DISAGG", textOf(row.isDisaggregated())},
                  {"RUN_EVAL", textOf(row.isEval())},
                  {"EVAL_ONLY", textOf(row.isEval())},
                  {"DURATION", std::to_string(integerOf(fields, "duration", 3600))},
                  {"KV_OFFLOAD_BACKEND", textOf(dig(fields, {"kv-offload-backend", "name"}))},
                  {"KV_OFFLOAD_BACKEND_METADATA", row.text("kv-offload-backend")},
                  {"ROUTER_METADATA", row.text("router")},
                  {"RUNNER_TYPE", row.runner()},
                  {"REQUIRE_POWER", asDigit(row.requiresPower())},
                  {"POWER", asDigit(isTrue(fields, "power"))},
                  {"AIPERF_EXPERIMENTAL_FAST", "0"},
                  {"AIPERF_FAILED_REQUEST_THRESHOLD", "0.10"},
                  {"RANDOM_RANGE_RATIO", "0.8"},
                  {"THINKING_MODE", "thinking_on"},
                  {"EVAL_LIMIT", ""}};
  for (const auto* key :
       {"exp-name", "recipe-fingerprint", "image", "model", "model-prefix", "framework",
        "precision", "spec-decoding", "kv-offloading", "kv-p2p-transfer", "eval-framework",
        "eval-suite", "srt-recipe", "eval-srt-recipe"}) {
    env[variableName(key)] = row.text(key);
  }
  for (const auto* key : {"isl", "osl", "max-model-len", "total-cpu-dram-gb"}) {
    env[variableName(key)] = std::to_string(integerOf(fields, key));
  }
  addExtraFields(env, "", fields, extraFields);
  env["GPU_COUNT"] = std::to_string(row.gpus());
  if (row.isMultinode()) {
    addMultinode(env, row, extraFields);
  } else {
    addSingleNode(env, row);
  }
  // The format that states a worker's GPUs has no DRAM budget.
  if (row.shape(WorkerRole::Aggregated).statedGpus && !fields.contains("total-cpu-dram-gb")) {
    env.erase("TOTAL_CPU_DRAM_GB");
  }
  return env;
}

std::string resultStem(const Row& row, const std::string& runnerName) {
  constexpr size_t kMaxBytes = 120;
  constexpr size_t kDigestBytes = 20;
  std::string stem =
      fmt::format("{}_{}_{}_{}_disagg-{}_spec-{}_conc{}_{}", row.text("exp-name"), row.precision(),
                  row.framework(), workersInStem(row), row.isDisaggregated(), row.specDecoding(),
                  fmt::join(row.concurrencies(), "x"), runnerName);
  if (row.json().contains("recipe-fingerprint")) {
    stem += "_recipe-" + row.text("recipe-fingerprint");
  }
  // It names a file, whatever the recipe's author wrote.
  stem = replaceUnless(stem, ".-", '_');
  if (stem.size() <= kMaxBytes) return stem;
  return stem.substr(0, kMaxBytes - kDigestBytes - 1) + "-" + sha256(stem).substr(0, kDigestBytes);
}

}  // namespace sweepd
