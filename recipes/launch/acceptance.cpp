#include "recipes/launch/acceptance.hpp"

#include <cmath>
#include <filesystem>

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

/// The tables that fit best: the model's own before any of its prefix, and then by exact name.
Strings bestGoldenFiles(const Catalog& catalog, const Row& row, const std::string& method) {
  const std::string model = lowercase(split("/" + row.model(), '/').back());
  std::map<std::pair<bool, bool>, Strings> byFit;
  Problems ignored;
  for (const auto& [file, hash] : catalog.tree().files()) {
    if (!file.starts_with(catalog.root())) continue;
    if (!globMatch("*golden_al_distribution/*.yaml", file)) continue;
    const std::string path = file.substr(catalog.root().size());
    const std::string name = std::filesystem::path(path).stem();
    const Strings parts = split(replaceAll(name, "-", "_"), '_');
    if (!contains(parts, method)) continue;
    const auto table = catalog.document(path, ignored);
    const bool isOwnTable = table && table->contains(model);
    const bool hasExactName = name == row.modelPrefix() + "_" + method;
    if (isOwnTable || parts[0] == row.modelPrefix()) {
      byFit[{isOwnTable, hasExactName}].push_back(path);
    }
  }
  return byFit.empty() ? Strings{} : byFit.rbegin()->second;
}

[[noreturn]] void refuseLaunch(const Launch& launch, const std::string& reason) {
  throw InputError(launch.where, "launch `" + launch.name + "`: " + reason);
}

std::string goldenFile(const Catalog& catalog, const Row& row, const Launch& launch) {
  const Speculation& speculation = *launch.speculation;
  if (speculation.curve) return *speculation.curve;
  const Strings files = bestGoldenFiles(catalog, row, lowercase(speculation.method));
  if (files.size() == 1) return files[0];
  const std::string trouble =
      files.empty() ? "no golden acceptance table fits" : join(files, " and ") + " both fit";
  refuseLaunch(launch, fmt::format("{} `{}` with `{}`; name one in `speculation.curve`", trouble,
                                   row.modelPrefix(), speculation.method));
}

std::string withoutSyntheticAcceptance(const std::string& value) {
  Json config = Json::parse(value, nullptr, false);
  if (config.is_array()) {
    // The lists of additional settings repeat what was removed one by one.
    std::erase_if(config.get_ref<Json::array_t&>(), [](const Json& item) {
      const std::string setting = textOf(item);
      return isAcceptanceVariable(setting.substr(0, setting.find('=')));
    });
    return dump(config);
  }
  if (!config.is_object()) return value;
  if (field(config, "rejection_sample_method") == "synthetic") {
    config["rejection_sample_method"] = "block";
  }
  config.erase("synthetic_acceptance_length");
  return dump(config);
}

void removeAcceptance(Environment& env) {
  std::erase_if(env, [](const auto& variable) { return isAcceptanceVariable(variable.first); });
  for (auto& [name, value] : env) {
    const bool mayHoldIt =
        name.ends_with("_ADDITIONAL_SETTINGS") || mentions(value, "synthetic_acceptance_length");
    if (mayHoldIt) value = withoutSyntheticAcceptance(value);
  }
}

std::string vllmSpeculativeConfig(const Speculation& speculation, std::optional<double> length) {
  Json config{{"method", speculation.method}, {"num_speculative_tokens", speculation.draftLength}};
  config.update(speculation.config);
  if (length) {
    config["rejection_sample_method"] = "synthetic";
    config["synthetic_acceptance_length"] = *length;
  }
  return dump(config);
}

void setAcceptance(Environment& env, const std::string& framework, double length) {
  env["SYNTHETIC_ACCEPTANCE"] = "true";
  env["SYNTHETIC_ACCEPTANCE_LENGTH"] = textOf(length);
  if (mentions(framework, "sglang")) {
    env["SGLANG_SIMULATE_ACC_LEN"] = textOf(length);
    env["SGLANG_SIMULATE_ACC_METHOD"] = "match-expected";
    env["SGLANG_SIMULATE_ACC_TOKEN_MODE"] = "real-draft-token";
  }
  if (mentions(framework, "trt")) {
    // TRT-LLM counts accepted draft tokens, without the one that the target model always adds.
    const double draftTokens = std::round((length - 1) * 1e6) / 1e6;
    env["TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS"] = textOf(draftTokens);
  }
}

}  // namespace

std::optional<double> goldenAcceptance(const Catalog& catalog, const Row& row,
                                       const Launch& launch) {
  const bool needsOne =
      launch.speculation && row.isSpeculative() && row.isAgentic() && !row.isEval();
  if (!needsOne) return std::nullopt;
  const Speculation& speculation = *launch.speculation;
  const std::string file = goldenFile(catalog, row, launch);
  Problems problems;
  const auto tables = catalog.document(file, problems);
  problems.throwIfErrors();
  if (!tables) refuseLaunch(launch, file + " is not in the repository");
  if (const auto length = acceptanceIn(*tables, speculation.mode, speculation.draftLength)) {
    return length;
  }
  refuseLaunch(
      launch, fmt::format("{} has no valid acceptance length for {} and a draft length of {}", file,
                          speculation.mode, speculation.draftLength));
}

std::optional<double> acceptanceIn(const Json& tables, const std::string& mode,
                                   int64_t draftLength) {
  for (const auto& table : tables) {
    const Json& cell = dig(table, {mode, std::to_string(draftLength)});
    const bool isPossible = cell.is_number() && cell >= 1 && cell <= draftLength + 1;
    if (isPossible) return cell.get<double>();
  }
  return std::nullopt;
}

bool isAcceptanceVariable(const std::string& name) {
  return name.starts_with("SYNTHETIC_ACCEPTANCE") || name.starts_with("SGLANG_SIMULATE_ACC_") ||
         name == "TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS";
}

void applyAcceptance(Environment& env, const Row& row, const Launch& launch,
                     std::optional<double> length) {
  if (launch.speculation && row.isSpeculative()) {
    env["DRAFT_LENGTH"] = std::to_string(launch.speculation->draftLength);
    if (mentions(row.framework(), "vllm")) {
      env["SPECULATIVE_CONFIG"] = vllmSpeculativeConfig(*launch.speculation, length);
    }
  }
  if (row.isEval()) removeAcceptance(env);
  // A recipe has it in its own roles.
  if (length && !launch.recipe) setAcceptance(env, row.framework(), *length);
}

}  // namespace sweepd
