#include "recipes/catalog/master.hpp"

#include <regex>

#include "recipes/base/format.hpp"
#include "recipes/yaml/fields.hpp"

namespace sweepd {
namespace {

constexpr int64_t kMaxParallelism = 4096;

bool isPlainRelativePath(const std::string& path) {
  if (path.empty() || path.ends_with('/') || contains(path, ':')) return false;
  const Strings parts = split(path, '/');
  return !contains(parts, "") && !contains(parts, ".") && !contains(parts, "..");
}

bool isVariantSelector(const std::string& text) {
  static const std::regex selector(R"(base|override_[\w-]+|zip_override_[\w-]+(\[\d{1,6}\])?)");
  // The bound keeps std::regex, which recurses, off long input.
  return text.size() <= 1000 && std::regex_match(text, selector);
}

/// Unlike `Fields::has`, it does not make an absent key a known one, to be offered for a typo.
bool isWritten(Fields& fields, std::string_view key) {
  return fields.node()->find(key) && fields.has(key);
}

void rejectUndeclared(const Fields& fields) {
  fields.rejectUnknown([](const std::string& key) {
    return fmt::format(
        "to carry it into the rows, list it under `extra-fields` in sweepd's "
        "configuration or pass `--extra-field {}`",
        key);
  });
}

/// A `router` or a `kv-offload-backend`; null when it is absent.
Json readComponent(Fields& parent, std::string_view key) {
  if (!parent.has(key)) return nullptr;
  Fields component = parent.child(key);
  component.require({"name"});
  if (key == "router") component.require({"version"});
  for (const auto* name : {"name", "version"}) {
    if (component.text(name, "?").empty()) component.error(name, "must not be empty");
  }
  if (component.text("version").starts_with("image:")) {
    component.error("version", "give the component's own version, not an image");
  }
  component.rejectUnknown();
  return yaml::toJson(*component.node());
}

WorkerShape readParallelism(Fields& fields) {
  fields.require({"tp"});
  WorkerShape shape;
  shape.tp = fields.integer("tp", 1, 1, kMaxParallelism);
  shape.pp = fields.integer("pp", 1, 1, kMaxParallelism);
  shape.dcp = fields.integer("dcp-size", 1, 1, kMaxParallelism);
  shape.pcp = fields.integer("pcp-size", 1, 1, kMaxParallelism);
  shape.ep = fields.integer("ep", 1, 0, kMaxParallelism);
  shape.dpAttention = fields.flag("dp-attn");
  if (shape.tp % shape.dcp != 0) fields.error("dcp-size", "must divide `tp`");
  return shape;
}

class RecipeReader {
 public:
  RecipeReader(const yaml::Member& entry, const Strings& extraFields, Problems& problems)
      : entry_(entry.value, entry.key->text, problems), extraFields_(extraFields) {
    recipe_.key = entry.key->text;
    recipe_.where = entry.key->where;
    recipe_.source = entry.value;
  }

  Recipe read() {
    entry_.require({"image", "model", "model-prefix", "precision", "framework", "runner",
                    "multinode", "scenarios"});
    recipe_.image = entry_.text("image");
    recipe_.model = entry_.text("model");
    recipe_.modelPrefix = entry_.text("model-prefix");
    recipe_.precision = entry_.text("precision");
    recipe_.framework = entry_.text("framework");
    recipe_.runner = entry_.text("runner");
    recipe_.multinode = entry_.flag("multinode");
    recipe_.disagg = entry_.flag("disagg");
    if (recipe_.disagg && !recipe_.multinode) entry_.error("disagg", "needs `multinode: true`");
    entryComponents_ = readComponents(entry_, Json::object());

    recipeFolder_ = entry_.text("srt-recipe-dir");
    recipe_.fragments = entry_.has("srt-recipe-dir");
    recipe_.laterFormat = recipe_.fragments;
    if (recipe_.fragments && !isPlainRelativePath(recipeFolder_)) {
      entry_.error("srt-recipe-dir", "must be a relative path without `..` or a colon");
    }

    if (entry_.has("scenarios")) readScenarios(entry_.child("scenarios"));
    rejectUndeclared(entry_);
    return std::move(recipe_);
  }

 private:
  void readExtraFields(Fields& fields, Json& into) const {
    for (const auto& name : extraFields_) {
      if (const auto value = fields.get(name)) into[name] = yaml::toJson(*value);
    }
  }

  /// Lays the router, transfer engine and extra fields of this level over those of the levels
  /// above.
  Json readComponents(Fields& fields, const Json& outer) const {
    const std::string transfer = fields.text("kv-p2p-transfer");
    if (fields.has("kv-p2p-transfer") && (!recipe_.multinode || transfer.empty())) {
      fields.error("kv-p2p-transfer", "needs a name, and `multinode: true`");
    }
    const Json own{{"router", readComponent(fields, "router")},
                   {"kv-p2p-transfer", transfer.empty() ? Json() : Json(transfer)}};

    Json merged = Json::object();
    for (const auto& [key, value] : own.items()) {
      if (outer.contains(key)) merged[key] = outer[key];
      if (value.is_null()) continue;
      if (outer.contains(key)) fields.error(key, "is set on the entry too; keep one of them");
      merged[key] = value;
    }
    for (const auto& name : extraFields_) {
      if (outer.contains(name)) merged[name] = outer[name];
    }
    readExtraFields(fields, merged);
    return merged;
  }

  void readScenarios(Fields scenarios) {
    const size_t fixedBlocks = readBlocks(scenarios, Scenario::FixedLength);
    const size_t agenticBlocks = readBlocks(scenarios, Scenario::Agentic);
    recipe_.videoBlocks = scenarios.list(nameOf(Scenario::Video)).size();
    if (recipe_.videoBlocks > 0) {
      recipe_.laterFormat = true;
      scenarios.warn("video-generation",
                     "not planned: sweepd does not run video-generation blocks");
    } else if (fixedBlocks + agenticBlocks == 0) {
      scenarios.error("", "needs a `fixed-seq-len` or `agentic-coding` block");
    }
    if (agenticBlocks > 0 && !recipe_.runner.empty() && !recipe_.runner.starts_with("cluster:")) {
      entry_.error("runner", "an agentic recipe needs a runner of the form `cluster:NAME`");
    }
    scenarios.rejectUnknown();
  }

  size_t readBlocks(Fields& scenarios, Scenario scenario) {
    const auto blocks = scenarios.list(nameOf(scenario));
    for (size_t i = 0; i < blocks.size(); ++i) {
      readBlock(scenarios.nested(blocks[i], fmt::format("{}[{}]", scenario, i)), scenario);
    }
    return blocks.size();
  }

  void readBlock(Fields block, Scenario scenario) {
    Deployment common{
        .scenario = scenario, .components = entryComponents_, .laterKeys = Json::object()};
    block.require({"search-space"});
    if (common.isAgentic()) {
      readDramUtilization(block, common);
    } else {
      readLengths(block, common);
    }
    readExtraFields(block, common.components);

    const auto rows = block.list("search-space");
    bool anyOffloads = false;
    for (size_t i = 0; i < rows.size(); ++i) {
      Deployment deployment =
          readRow(block.nested(rows[i], fmt::format("search-space[{}]", i)), common);
      anyOffloads = anyOffloads || deployment.offloadsKvToDram;
      recipe_.deployments.push_back(std::move(deployment));
    }

    if (anyOffloads && !block.has("dram-utilization")) {
      block.error("", "`kv-offloading: dram` needs `dram-utilization` on its block");
    }
    if (!anyOffloads && common.dramUtilization > 0) {
      block.warn("dram-utilization",
                 "has no effect, since every row has `kv-offloading: none`; remove it");
    }
    rejectUndeclared(block);
  }

  static void readDramUtilization(Fields& block, Deployment& common) {
    common.dramUtilization = block.number("dram-utilization", 0);
    const bool isShare = common.dramUtilization > 0 && common.dramUtilization <= 1;
    if (block.has("dram-utilization") && !isShare) {
      block.error("dram-utilization", "must be above 0 and at most 1");
    }
  }

  void readLengths(Fields& block, Deployment& common) {
    block.require({"isl", "osl"});
    common.isl = block.integer("isl", 0);
    common.osl = block.integer("osl", 0);
    const bool requiresPower = readSwitch(block, "require-power", common);
    if (requiresPower && lengthsName(common.isl, common.osl) != "8k1k") {
      block.error("require-power", "works only on blocks of isl 8192 and osl 1024");
    }
  }

  /// Whether it is on, here or at a level above.
  bool readSwitch(Fields& fields, const std::string& key, Deployment& into) {
    if (fields.has(key)) recipe_.laterFormat = true;
    if (fields.flag(key)) into.laterKeys[key] = true;
    return into.laterKeys.contains(key);
  }

  Deployment readRow(Fields row, Deployment deployment) {
    deployment.where = row.where();
    readConcurrencies(row, deployment);
    deployment.specDecoding = row.choice("spec-decoding", {"none", "mtp", "draft_model"}, "none");
    if (recipe_.multinode) {
      readWorkers(row, deployment);
    } else {
      readSingleNode(row, deployment);
    }

    Json components = deployment.isAgentic() ? readOffloading(row, deployment) : Json::object();
    components.update(readComponents(row, deployment.components));
    deployment.components = std::move(components);
    if (recipe_.disagg && !deployment.components.contains("kv-p2p-transfer")) {
      row.error("", "a disaggregated recipe needs `kv-p2p-transfer` on the entry or on every row");
    }

    if (recipe_.fragments) row.require({"srt-recipe"});
    readRecipeReference(row, "srt-recipe", deployment);
    if (recipe_.multinode) readRecipeReference(row, "eval-srt-recipe", deployment);
    readPower(row, deployment);
    rejectUndeclared(row);
    return deployment;
  }

  /// Gives the components that offloading adds to the row.
  Json readOffloading(Fields& row, Deployment& deployment) {
    if (!recipe_.multinode) row.require({"kv-offloading"});
    deployment.offloadsKvToDram = row.choice("kv-offloading", {"none", "dram"}, "none") == "dram";
    const Json backend = readComponent(row, "kv-offload-backend");
    const bool hasBackend = !backend.is_null();
    if (hasBackend != deployment.offloadsKvToDram) {
      row.error("kv-offload-backend",
                "is required with `kv-offloading: dram`, and allowed only with it");
    }
    readSwitch(row, "require-power", deployment);
    return hasBackend ? Json{{"kv-offload-backend", backend}} : Json::object();
  }

  void readPower(Fields& row, Deployment& deployment) {
    const bool gpuPower = recipe_.multinode && readSwitch(row, "power", deployment);
    const bool cpuPower = readSwitch(row, "cpu-power", deployment);
    const bool needsGpuPower = recipe_.multinode || deployment.isAgentic();
    if (cpuPower && needsGpuPower && !gpuPower) row.error("cpu-power", "needs `power: true`");
  }

  void readConcurrencies(Fields& row, Deployment& deployment) const {
    const size_t errorsBefore = row.problems().errors();
    deployment.concList = row.integers("conc-list");
    const auto start = row.positive("conc-start");
    const auto end = row.positive("conc-end");
    if (row.problems().errors() > errorsBefore) return;

    const bool hasList = !deployment.concList.empty();
    const bool hasRange = start && end;
    if (hasRange) deployment.concRange = {.start = *start, .end = *end};
    if (hasRange == hasList) {
      row.error("conc-list", "give either `conc-list`, or `conc-start` and `conc-end`");
    } else if (hasRange && *start > *end) {
      row.error("conc-start", "must not be above `conc-end`");
    } else if (hasList && (start || end)) {
      row.warn(start ? "conc-start" : "conc-end", "has no effect beside `conc-list`; remove it");
    }

    const std::set distinct(deployment.concList.begin(), deployment.concList.end());
    if (recipe_.fragments && distinct.size() < deployment.concList.size()) {
      row.error("conc-list", "repeats a concurrency; remove the repeat");
    }
  }

  static void readSingleNode(Fields& row, Deployment& deployment) {
    deployment.shape = readParallelism(row);
    for (const auto* key : {"worker", "prefill", "decode", "num-nodes"}) {
      if (isWritten(row, key)) row.error(key, "needs `multinode: true` on the entry");
    }
  }

  void checkAdditionalSettings(Fields& worker) const {
    const bool namesRecipeByKey = recipe_.fragments && recipe_.framework != "llmd-vllm";
    for (const auto& setting : worker.texts("additional-settings")) {
      const std::string name = setting.substr(0, setting.find('='));
      if (!contains(setting, '=') || !isVariableName(name)) {
        worker.error("additional-settings", "`" + setting + "` is not of the form NAME=value");
      } else if (namesRecipeByKey && (name == "CONFIG_FILE" || name == "EVAL_CONFIG_FILE")) {
        worker.error(
            "additional-settings",
            "beside `srt-recipe-dir`, name the recipe with `srt-recipe` or `eval-srt-recipe`");
      }
    }
  }

  /// The keys that only a `prefill` or `decode` block of a later format has.
  void readLaterWorkerKeys(Fields& worker, WorkerRole role, const WorkerShape& shape) {
    if (worker.has("dwdp-size")) {
      recipe_.laterFormat = true;
      const bool isParallel = shape.gpusPerWorker() * shape.ep != 1 || shape.dpAttention;
      const bool mayUseDwdp = role == WorkerRole::Prefill && !isParallel;
      if (worker.integer("dwdp-size", 1, 1, kMaxParallelism) > 1 && !mayUseDwdp) {
        worker.error("dwdp-size", "above 1 needs a prefill block with no other parallelism");
      }
    }
    if (worker.positive("gpus-per-worker")) recipe_.laterFormat = true;
  }

  /// Gives the block as a row carries it.
  Json readWorker(Fields& row, WorkerRole role) {
    const bool isAggregated = role == WorkerRole::Aggregated;
    Fields worker = row.child(nameOf(role));
    const WorkerShape shape = readParallelism(worker);
    worker.require({"ep", "dp-attn"});
    if (!isAggregated) worker.require({"num-worker"});
    worker.integer("num-worker", 1, isAggregated ? 1 : 0, kMaxParallelism);
    worker.text("hardware");
    checkAdditionalSettings(worker);
    if (!isAggregated) readLaterWorkerKeys(worker, role, shape);
    for (const auto& name : extraFields_) worker.get(name);
    rejectUndeclared(worker);

    const bool isMapping = worker.node()->kind == yaml::Kind::Map;
    Json block = isMapping ? yaml::toJson(*worker.node()) : Json::object();
    block.update({{"pp", shape.pp}, {"dcp-size", shape.dcp}, {"pcp-size", shape.pcp}});
    return block;
  }

  void readWorkers(Fields& row, Deployment& deployment) {
    const bool isAggregated = row.has("worker");
    if (row.has("num-nodes") != isAggregated) {
      row.error("num-nodes", "`worker` and `num-nodes` go together");
    }
    if (isAggregated) {
      readAggregatedWorker(row, deployment);
    } else {
      readPrefillAndDecode(row, deployment);
    }
    if (!deployment.isAgentic()) return;
    for (const auto* key : {"ep", "dp-attn"}) {
      if (isWritten(row, key)) row.warn(key, "has no effect beside the workers' own; remove it");
    }
  }

  void readPrefillAndDecode(Fields& row, Deployment& deployment) {
    row.require({"prefill", "decode"});
    if (!row.has("prefill") || !row.has("decode")) return;
    deployment.prefill = readWorker(row, WorkerRole::Prefill);
    deployment.decode = readWorker(row, WorkerRole::Decode);
    if (textOf(deployment.prefill, "hardware").empty() !=
        textOf(deployment.decode, "hardware").empty()) {
      row.error("prefill", "`hardware` stands on both workers or on neither");
    }
  }

  /// A row carries it as its `prefill`, beside a `decode` of no workers.
  void readAggregatedWorker(Fields& row, Deployment& deployment) {
    recipe_.laterFormat = true;
    if (recipe_.disagg) {
      row.error("worker", "a disaggregated recipe takes `prefill` and `decode` instead");
    }
    for (const auto* key : {"prefill", "decode"}) {
      if (row.has(key)) row.error(key, "cannot stand beside `worker`");
    }
    deployment.numNodes = row.integer("num-nodes", 1, 1, kMaxParallelism);
    deployment.prefill = {{"num-worker", 1}};
    deployment.prefill.update(readWorker(row, WorkerRole::Aggregated));
    deployment.decode = deployment.prefill;
    deployment.decode["num-worker"] = 0;
    deployment.decode.erase("additional-settings");
  }

  void readRecipeReference(Fields& row, const std::string& key, Deployment& deployment) {
    if (!row.has(key)) return;
    recipe_.laterFormat = true;
    const std::string reference = row.text(key);
    const size_t colon = reference.find(':');
    if (!isPlainRelativePath(reference.substr(0, colon))) {
      row.error(key, "must be a relative path without `..`");
    }
    if (colon != std::string::npos && !isVariantSelector(reference.substr(colon + 1))) {
      row.error(key, "the selector must be `base`, `override_NAME` or `zip_override_NAME[INDEX]`");
    }
    deployment.laterKeys[key] = recipe_.fragments ? fragmentPath(reference) : reference;
  }

  [[nodiscard]] std::string fragmentPath(const std::string& reference) const {
    return fmt::format("benchmarks/{}_node/srt-slurm-recipes/{}/{}",
                       recipe_.multinode ? "multi" : "single", recipeFolder_, reference);
  }

  Fields entry_;
  const Strings& extraFields_;
  Recipe recipe_;
  Json entryComponents_;
  std::string recipeFolder_;
};

}  // namespace

std::vector<Recipe> parseMaster(std::string_view text, const std::string& file,
                                const Strings& extraFields, Problems& problems) {
  std::vector<Recipe> recipes;
  const auto root = yaml::parse(text, file, problems);
  if (!root) return recipes;
  if (root->kind != yaml::Kind::Map) {
    problems.error(root->where, "", "a master config maps keys to recipes; this file holds none");
  }
  for (const auto& entry : root->members) {
    const size_t errorsBefore = problems.errors();
    if (contains(entry.key->text, '*')) {
      problems.error(entry.key->where, entry.key->text, "a key must not hold `*`");
    }
    Recipe recipe = RecipeReader(entry, extraFields, problems).read();
    if (problems.errors() == errorsBefore) recipes.push_back(std::move(recipe));
  }
  return recipes;
}

}  // namespace sweepd
