#include "recipes/launch/environment.hpp"

#include "recipes/row/row.hpp"

namespace sweepd {
namespace {

void addWorkers(Environment& env, const Json& row, const Strings& extraFields) {
  static const Environment names{{"NUM_WORKERS", "num-worker"},
                                 {"TP", "tp"},
                                 {"PP_SIZE", "pp"},
                                 {"DCP_SIZE", "dcp-size"},
                                 {"PCP_SIZE", "pcp-size"},
                                 {"EP", "ep"},
                                 {"DP_ATTN", "dp-attn"},
                                 {"HARDWARE", "hardware"}};
  for (const auto* role : {"prefill", "decode"}) {
    const Json& worker = row[role];
    const std::string prefix = variableName(role) + "_";
    for (const auto& [variable, key] : names) env[prefix + variable] = textOf(worker, key);
    for (const auto& key : extraFields) {
      if (worker.contains(key)) env[prefix + variableName(key)] = textOf(worker, key);
    }
    env[prefix + "ADDITIONAL_SETTINGS"] = field(worker, "additional-settings").is_array()
                                              ? dump(worker["additional-settings"])
                                              : "[]";
  }
  const auto spaced = [](const std::vector<int64_t>& concs) {
    Strings texts;
    for (const int64_t conc : concs) texts.push_back(std::to_string(conc));
    return join(texts, " ");
  };
  env["PREFILL_DWDP_SIZE"] = std::to_string(integerOf(row["prefill"], "dwdp-size", 1));
  env["CONC_LIST"] = spaced(concurrencies(row));
  env["EVAL_CONC"] = isEval(row) ? spaced(evalConcurrencies(row)) : "";
  env["CONC"] =
      isAgentic(row) ? std::to_string(integerOf(row, "eval-conc", lowestConcurrency(row))) : "";
  if (!isAgentic(row)) env["TOTAL_CPU_DRAM_GB"] = "600";
  for (const auto& [name, value] : additionalSettings(row)) env[name] = value;
}

std::string shapeName(const Json& shape) {
  return "tp" + textOf(shape, "tp") + "-pp" + textOf(shape, "pp") + "-dcp" +
         textOf(shape, "dcp-size") + "-pcp" + textOf(shape, "pcp-size") + "-ep" +
         textOf(shape, "ep");
}

/// The candidates that fit best: the exact file name, else the model's own table, else any table of
/// the prefix.
Strings goldenFiles(const Catalog& catalog, const Json& row, const std::string& method) {
  const std::string prefix = textOf(row, "model-prefix");
  const std::string model = lowercase(split("/" + textOf(row, "model"), '/').back());
  std::map<int, Strings> ranked;
  Problems ignored;
  for (const auto& [file, hash] : catalog.tree().files()) {
    if (!file.starts_with(catalog.root()) || !globMatch("*golden_al_distribution/*.yaml", file)) {
      continue;
    }
    const std::string path = file.substr(catalog.root().size());
    const std::string name = path.substr(path.rfind('/') + 1, path.size() - path.rfind('/') - 6);
    const Strings parts = split(replaceAll(name, "-", "_"), '_');
    if (!contains(parts, method)) continue;
    const auto table = catalog.document(path, ignored);
    const bool ownTable = table && table->contains(model);
    if (ownTable || parts[0] == prefix) {
      ranked[(ownTable ? 0 : 2) + (name == prefix + "_" + method ? 0 : 1)].push_back(path);
    }
  }
  return ranked.empty() ? Strings{} : ranked.begin()->second;
}

void removeSyntheticConfig(std::string& value) {
  Json config = Json::parse(value, nullptr, false);
  if (config.is_array()) {
    // The lists of additional settings repeat what was removed one by one.
    std::erase_if(config.get_ref<Json::array_t&>(), [](const Json& item) {
      return isAcceptanceVariable(textOf(item).substr(0, textOf(item).find('=')));
    });
  } else if (config.is_object()) {
    if (field(config, "rejection_sample_method") == "synthetic") {
      config["rejection_sample_method"] = "block";
    }
    config.erase("synthetic_acceptance_length");
  } else {
    return;
  }
  value = dump(config);
}

}  // namespace

std::string variableName(std::string_view name) {
  std::string variable;
  for (const unsigned char c : name) {
    variable += std::isalnum(c) != 0 ? static_cast<char>(std::toupper(c)) : '_';
  }
  return variable;
}

Environment rowEnvironment(const Json& row, const Strings& extraFields) {
  const bool agentic = isAgentic(row);
  Environment env{{"SCENARIO_TYPE", agentic ? "agentic-coding" : "fixed-seq-len"},
                  {"SCENARIO_SUBDIR", agentic ? "agentic/" : "fixed_seq_len/"},
                  {"IS_AGENTIC", agentic ? "1" : "0"},
                  {"IS_MULTINODE", textOf(isMultinode(row))},
                  {"DISAGG", textOf(isTrue(row, "disagg"))},
                  {"RUN_EVAL", textOf(isEval(row))},
                  {"EVAL_ONLY", textOf(isEval(row))},
                  {"DURATION", std::to_string(integerOf(row, "duration", 3600))},
                  {"KV_OFFLOAD_BACKEND", textOf(dig(row, {"kv-offload-backend", "name"}))},
                  {"KV_OFFLOAD_BACKEND_METADATA", textOf(row, "kv-offload-backend")},
                  {"ROUTER_METADATA", textOf(row, "router")},
                  {"RUNNER_TYPE", textOf(row, "runner")},
                  {"REQUIRE_POWER", isTrue(row, "require-power") ? "1" : "0"},
                  {"POWER", isTrue(row, "power") ? "1" : "0"},
                  {"AIPERF_EXPERIMENTAL_FAST", "0"},
                  {"AIPERF_FAILED_REQUEST_THRESHOLD", "0.10"},
                  {"RANDOM_RANGE_RATIO", "0.8"},
                  {"THINKING_MODE", "thinking_on"},
                  {"EVAL_LIMIT", ""}};
  for (const auto* key :
       {"exp-name", "recipe-fingerprint", "image", "model", "model-prefix", "framework",
        "precision", "spec-decoding", "kv-offloading", "kv-p2p-transfer", "eval-framework",
        "eval-suite", "srt-recipe", "eval-srt-recipe"}) {
    env[variableName(key)] = textOf(row, key);
  }
  for (const auto* key : {"isl", "osl", "max-model-len", "total-cpu-dram-gb"}) {
    env[variableName(key)] = std::to_string(integerOf(row, key));
  }
  for (const auto& key : extraFields) {
    if (row.contains(key)) env[variableName(key)] = textOf(row, key);
  }
  env["GPU_COUNT"] = std::to_string(rowGpus(row));
  if (isMultinode(row)) {
    addWorkers(env, row, extraFields);
    return env;
  }
  static const Environment names{{"TP", "tp"},
                                 {"PP_SIZE", "pp"},
                                 {"DCP_SIZE", "dcp-size"},
                                 {"PCP_SIZE", "pcp-size"},
                                 {"EP_SIZE", "ep"},
                                 {"DP_ATTENTION", "dp-attn"},
                                 {"CONC", "conc"}};
  for (const auto& [variable, key] : names) env[variable] = textOf(row, key);
  return env;
}

std::string resultStem(const Json& row, const std::string& runnerName) {
  std::string stem = textOf(row, "exp-name") + "_" + textOf(row, "precision") + "_" +
                     textOf(row, "framework") + "_";
  if (isMultinode(row)) {
    for (const std::string role : {"prefill", "decode"}) {
      stem += role + "-" + shapeName(row[role]) + "-dp" + textOf(row[role], "dp-attn") + "-nw" +
              textOf(row[role], "num-worker") + "_";
    }
  } else {
    stem += shapeName(row) + "-dpa" + textOf(row, "dp-attn") + "_";
  }
  Strings concs;
  for (const int64_t conc : concurrencies(row)) concs.push_back(std::to_string(conc));
  stem += "disagg-" + textOf(isTrue(row, "disagg")) + "_spec-" + textOf(row, "spec-decoding") +
          "_conc" + join(concs, "x") + "_" + runnerName;
  if (row.contains("recipe-fingerprint")) stem += "_recipe-" + textOf(row, "recipe-fingerprint");
  // It names a file, whatever the recipe's author wrote.
  for (char& c : stem) {
    c = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '-' ? c : '_';
  }
  return stem.size() <= 120 ? stem : stem.substr(0, 99) + "-" + sha256(stem).substr(0, 20);
}

double goldenAcceptance(const Catalog& catalog, const Json& row, const Launch& launch) {
  if (!launch.speculation || !isAgentic(row) || isEval(row) ||
      field(row, "spec-decoding") == "none") {
    return 0;
  }
  const Speculation& speculation = *launch.speculation;
  const Strings files = speculation.curve.empty()
                            ? goldenFiles(catalog, row, lowercase(speculation.method))
                            : Strings{speculation.curve};
  const auto refuse = [&](const std::string& reason) {
    return InputError(launch.where, "launch `" + launch.name + "`: " + reason);
  };
  if (files.size() != 1) {
    throw refuse(
        (files.empty() ? "no golden acceptance table fits" : join(files, " and ") + " both fit") +
        " `" + textOf(row, "model-prefix") + "` with `" + speculation.method +
        "`; name one in `speculation.curve`");
  }
  Problems problems;
  const auto tables = catalog.document(files[0], problems);
  problems.throwIfErrors();
  if (!tables) throw refuse(files[0] + " is not in the repository");
  const std::string draft = std::to_string(speculation.draftLength);
  for (const auto& table : *tables) {
    const Json& cell = dig(table, {speculation.mode, draft});
    if (cell.is_number() && cell >= 1 && cell <= speculation.draftLength + 1) {
      return cell.get<double>();
    }
  }
  throw refuse(files[0] + " has no valid acceptance length for " + speculation.mode +
               " and a draft length of " + draft);
}

bool isAcceptanceVariable(const std::string& name) {
  return name.starts_with("SYNTHETIC_ACCEPTANCE") || name.starts_with("SGLANG_SIMULATE_ACC_") ||
         name == "TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS";
}

void applyAcceptance(Environment& env, const Json& row, const Launch& launch, double length) {
  const std::string framework = textOf(row, "framework");
  if (launch.speculation && field(row, "spec-decoding") != "none") {
    env["DRAFT_LENGTH"] = std::to_string(launch.speculation->draftLength);
    Json config{{"method", launch.speculation->method},
                {"num_speculative_tokens", launch.speculation->draftLength}};
    config.update(launch.speculation->config);
    if (length > 0) {
      config.update(
          {{"rejection_sample_method", "synthetic"}, {"synthetic_acceptance_length", length}});
    }
    if (globMatch("*vllm*", framework)) env["SPECULATIVE_CONFIG"] = dump(config);
  }
  if (isEval(row)) {
    std::erase_if(env, [](const auto& variable) { return isAcceptanceVariable(variable.first); });
    for (auto& [name, value] : env) {
      if (name.ends_with("_ADDITIONAL_SETTINGS") ||
          value.find("synthetic_acceptance_length") != std::string::npos) {
        removeSyntheticConfig(value);
      }
    }
  }
  if (length <= 0) return;
  env["SYNTHETIC_ACCEPTANCE"] = "true";
  env["SYNTHETIC_ACCEPTANCE_LENGTH"] = textOf(length);
  if (globMatch("*sglang*", framework)) {
    env["SGLANG_SIMULATE_ACC_LEN"] = textOf(length);
    env["SGLANG_SIMULATE_ACC_METHOD"] = "match-expected";
    env["SGLANG_SIMULATE_ACC_TOKEN_MODE"] = "real-draft-token";
  }
  // TRT-LLM counts accepted draft tokens, without the one that the target model always adds.
  if (globMatch("*trt*", framework)) {
    env["TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS"] =
        textOf(std::round((length - 1) * 1e6) / 1e6);
  }
}

}  // namespace sweepd
