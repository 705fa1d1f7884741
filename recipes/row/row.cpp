#include "recipes/row/row.hpp"

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

std::string describeParallelism(const WorkerShape& shape) {
  std::string text = fmt::format("tp{}", shape.tp);
  for (const auto& [name, size] : {std::pair{"pp", shape.pp},
                                   {"ep", shape.ep},
                                   {"dcp", shape.dcp},
                                   {"pcp", shape.pcp},
                                   {"dwdp", shape.dwdp}}) {
    if (size > 1) text += fmt::format(" {}{}", name, size);
  }
  return shape.dpAttention ? text + " dpa" : text;
}

std::string describeWorkers(const Row& row) {
  if (!row.isMultinode()) return describeParallelism(row.shape(WorkerRole::Aggregated));
  Strings parts;
  for (const WorkerRole role : kPrefillAndDecode) {
    const WorkerShape shape = row.shape(role);
    if (shape.workers == 0) continue;
    parts.push_back(fmt::format("{}x {}", shape.workers, describeParallelism(shape)));
  }
  return join(parts, " + ");
}

}  // namespace

WorkerShape WorkerShape::of(const Json& block) {
  const int64_t stated = integerOf(block, "gpus-per-worker");
  return {.workers = integerOf(block, "num-worker", block.is_null() ? 0 : 1),
          .tp = integerOf(block, "tp", 1),
          .pp = integerOf(block, "pp", 1),
          .ep = integerOf(block, "ep", 1),
          .dcp = integerOf(block, "dcp-size", 1),
          .pcp = integerOf(block, "pcp-size", 1),
          .dwdp = integerOf(block, "dwdp-size", 1),
          .dpAttention = isTrue(block, "dp-attn"),
          .hardware = unlessEmpty(textOf(block, "hardware")),
          .statedGpus = stated > 0 ? std::optional(stated) : std::nullopt};
}

std::optional<int64_t> Row::nodeCount() const {
  const int64_t count = integerOf(fields_, "node-count");
  return count > 0 ? std::optional(count) : std::nullopt;
}

std::vector<int64_t> Row::concurrencies() const {
  const Json& conc = field(fields_, isVideo() ? "conc-list" : "conc");
  if (conc.empty()) throw std::invalid_argument("the row has no concurrency");
  return conc.is_array() ? conc.get<std::vector<int64_t>>() : std::vector{conc.get<int64_t>()};
}

int64_t Row::highestConcurrency() const { return std::ranges::max(concurrencies()); }
int64_t Row::lowestConcurrency() const { return std::ranges::min(concurrencies()); }

std::vector<int64_t> Row::evalConcurrencies() const {
  if (!isMultinode() || isTrue(fields_, "eval-all-concs")) return concurrencies();
  return {integerOf(fields_, "eval-conc", highestConcurrency())};
}

const Json& Row::block(WorkerRole role) const {
  if (role != WorkerRole::Aggregated) return field(fields_, nameOf(role));
  return isMultinode() ? field(fields_, "prefill") : fields_;
}

int64_t Row::gpus() const {
  if (isVideo()) return integerOf(fields_, "gpus");
  return shape(WorkerRole::Aggregated).gpus() + shape(WorkerRole::Decode).gpus();
}

Environment Row::additionalSettings() const {
  Environment settings;
  for (const WorkerRole role : kPrefillAndDecode) {
    for (const auto& item : field(block(role), "additional-settings")) {
      const std::string setting = textOf(item);
      const size_t equals = setting.find('=');
      settings[setting.substr(0, equals)] = setting.substr(equals + 1);
    }
  }
  return settings;
}

std::string Row::measurementKey() const {
  return canonical(fields_, {"run-eval", "recipe-fingerprint"});
}

std::string Row::topologyKey() const {
  return canonical(fields_, {"conc", "exp-name", "recipe-fingerprint", "run-eval", "eval-only",
                             "eval-conc", "eval-all-concs", "eval-framework", "eval-suite"});
}

std::string Row::curveKey() const {
  Row anyImage = *this;
  anyImage.erase("image");
  return anyImage.topologyKey();
}

std::string Row::workloadName() const {
  if (isVideo()) return "video";
  return isAgentic() ? "agentic" : lengthsName(inputLength(), outputLength());
}

std::string Row::describeTopology() const {
  if (isVideo()) return fmt::format("{} GPUs video", gpus());
  std::string text = describeWorkers(*this);
  if (offloadsKvToDram()) text += " kv-dram";
  if (isSpeculative()) text += " " + specDecoding();
  return text + " " + workloadName();
}

const Strings& knownRowFields() {
  static const Strings names = words(
      "image model model-prefix precision framework runner scenario-type isl osl conc "
      "tp pp ep dp-attn dcp-size pcp-size gpus-per-worker spec-decoding disagg prefill decode "
      "router "
      "kv-p2p-transfer kv-offloading kv-offload-backend total-cpu-dram-gb decode-cpu-dram-gb "
      "duration max-model-len exp-name run-eval eval-only eval-conc eval-all-concs eval-framework "
      "eval-suite srt-recipe eval-srt-recipe node-count power cpu-power require-power "
      "recipe-fingerprint");
  return names;
}

std::string lengthsName(int64_t isl, int64_t osl) {
  if (isl == 1024 && osl == 1024) return "1k1k";
  if (isl == 8192 && osl == 1024) return "8k1k";
  return fmt::format("{}_{}", isl, osl);
}

}  // namespace sweepd
