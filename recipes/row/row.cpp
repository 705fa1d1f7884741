#include "recipes/row/row.hpp"

namespace sweepd {
namespace {

std::string describeParallelism(const Json& shape) {
  std::string text = "tp" + textOf(shape, "tp");
  for (const std::string key : {"pp", "ep", "dcp-size", "pcp-size", "dwdp-size"}) {
    if (integerOf(shape, key) > 1) text += " " + key.substr(0, key.find('-')) + textOf(shape, key);
  }
  return text + (isTrue(shape, "dp-attn") ? " dpa" : "");
}

}  // namespace

std::vector<int64_t> concurrencies(const Json& row) {
  const Json& conc = field(row, "conc");
  return conc.is_array() ? conc.get<std::vector<int64_t>>() : std::vector{conc.get<int64_t>()};
}

int64_t highestConcurrency(const Json& row) { return std::ranges::max(concurrencies(row)); }
int64_t lowestConcurrency(const Json& row) { return std::ranges::min(concurrencies(row)); }

std::vector<int64_t> evalConcurrencies(const Json& row) {
  if (!isMultinode(row) || isTrue(row, "eval-all-concs")) return concurrencies(row);
  return {integerOf(row, "eval-conc", highestConcurrency(row))};
}

int64_t roleGpus(const Json& row, std::string_view role) {
  return integerOf(field(row, role), "num-worker") * workerGpus(field(row, role));
}

int64_t rowGpus(const Json& row) {
  return isMultinode(row) ? roleGpus(row, "prefill") + roleGpus(row, "decode") : workerGpus(row);
}

std::string topologyKey(const Json& row) {
  return canonical(row, {"conc", "exp-name", "recipe-fingerprint", "run-eval", "eval-only",
                         "eval-conc", "eval-all-concs", "eval-framework", "eval-suite"});
}

std::string lengthsName(int64_t isl, int64_t osl) {
  if (osl == 1024 && (isl == 1024 || isl == 8192)) return isl == 1024 ? "1k1k" : "8k1k";
  return std::to_string(isl) + "_" + std::to_string(osl);
}

std::string describeTopology(const Json& row) {
  Strings parts;
  for (const auto* role : {"prefill", "decode"}) {
    const Json& worker = field(row, role);
    if (integerOf(worker, "num-worker") > 0) {
      parts.push_back(textOf(worker, "num-worker") + "x " + describeParallelism(worker));
    }
  }
  std::string text = isMultinode(row) ? join(parts, " + ") : describeParallelism(row);
  if (field(row, "kv-offloading") == "dram") text += " kv-dram";
  if (field(row, "spec-decoding") != "none") text += " " + textOf(row, "spec-decoding");
  return text + " " +
         (isAgentic(row) ? "agentic" : lengthsName(integerOf(row, "isl"), integerOf(row, "osl")));
}

Environment additionalSettings(const Json& row) {
  Environment settings;
  for (const auto* role : {"prefill", "decode"}) {
    for (const auto& item : dig(row, {role, "additional-settings"})) {
      const std::string setting = textOf(item);
      settings[setting.substr(0, setting.find('='))] = setting.substr(setting.find('=') + 1);
    }
  }
  return settings;
}

}  // namespace sweepd
