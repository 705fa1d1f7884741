#include "recipes/catalog/master.hpp"

#include "recipes/base/format.hpp"
#include "recipes/catalog/master_fields.hpp"

namespace sweepd {
namespace master {
namespace {

class RecipeReader {
 public:
  RecipeReader(const yaml::Member& entry, const Strings& extraFields, bool statesGpus,
               Problems& problems)
      : entry_(entry.value, entry.key->text, problems), extraFields_(extraFields) {
    recipe_.statesGpus = statesGpus;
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

    if (recipe_.statesGpus) entry_.require({"srt-recipe-dir"});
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
    const size_t videoBlocks = readBlocks(scenarios, Scenario::Video);
    if (fixedBlocks + agenticBlocks + videoBlocks == 0) {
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
      const Fields block = scenarios.nested(blocks[i], fmt::format("{}[{}]", scenario, i));
      if (scenario == Scenario::Video) {
        readVideoBlock(block);
      } else {
        readBlock(block, scenario);
      }
    }
    return blocks.size();
  }

  void readVideoBlock(Fields block) {
    recipe_.laterFormat = true;
    if (recipe_.multinode || !recipe_.runner.starts_with("cluster:")) {
      block.error("", "video needs `multinode: false` and a runner of the form `cluster:NAME`");
    }
    block.require({"spec", "set", "search-space"});
    const std::string spec = block.text("spec", "spec.yaml");
    const std::string set = block.text("set", "set");
    if (contains(spec, '/') || !(spec.ends_with(".yaml") || spec.ends_with(".yml"))) {
      block.error("spec", "must be the bare name of a YAML file");
    }
    if (!isPlainName(set) || contains(set, '.')) {
      block.error("set", "takes letters, digits, `-` and `_`");
    }

    const auto rows = block.list("search-space");
    for (size_t i = 0; i < rows.size(); ++i) {
      Fields row = block.nested(rows[i], fmt::format("search-space[{}]", i));
      row.require({"gpus", "srt-recipe", "conc-list"});
      Deployment deployment{
          .where = row.where(),
          .scenario = Scenario::Video,
          .concList = row.integers("conc-list"),
          .video = {
              {"spec", spec}, {"set", set}, {"gpus", row.integer("gpus", 1, 1, kMaxParallelism)}}};
      readRecipeReference(row, "srt-recipe", deployment);
      rejectUndeclared(row);
      recipe_.deployments.push_back(std::move(deployment));
    }
    rejectUndeclared(block);
  }

  void readBlock(Fields block, Scenario scenario) {
    Deployment common{
        .scenario = scenario, .components = entryComponents_, .laterKeys = Json::object()};
    block.require({"search-space"});
    const bool budgetsDram = common.isAgentic() && !recipe_.statesGpus;
    if (budgetsDram) readDramUtilization(block, common);
    if (!common.isAgentic()) readLengths(block, common);
    readExtraFields(block, common.components);

    const auto rows = block.list("search-space");
    bool anyOffloads = false;
    for (size_t i = 0; i < rows.size(); ++i) {
      Deployment deployment =
          readRow(block.nested(rows[i], fmt::format("search-space[{}]", i)), common);
      anyOffloads = anyOffloads || deployment.offloadsKvToDram;
      recipe_.deployments.push_back(std::move(deployment));
    }

    if (budgetsDram && anyOffloads && !block.has("dram-utilization")) {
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

  [[nodiscard]] std::optional<int64_t> readGpusPerWorker(Fields& fields) const {
    if (!recipe_.statesGpus) return std::nullopt;
    fields.require({"gpus-per-worker"});
    return fields.positive("gpus-per-worker", kMaxParallelism);
  }

  void readSingleNode(Fields& row, Deployment& deployment) const {
    deployment.shape = readParallelism(row);
    deployment.shape.statedGpus = readGpusPerWorker(row);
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
    std::ignore = readGpusPerWorker(worker);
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
    if (!recipe_.statesGpus && row.has("num-nodes") != isAggregated) {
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
    if (!recipe_.statesGpus) deployment.numNodes = row.integer("num-nodes", 1, 1, kMaxParallelism);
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
      row.error(key,
                "the selector must be `base`, `override_NAME`, `zip_override_NAME[INDEX]`, or a "
                "name with `*` or `?`");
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
}  // namespace master

MasterEntries parseMaster(std::string_view text, const std::string& file,
                          const Strings& extraFields, Problems& problems) {
  MasterEntries entries;
  const auto root = yaml::parse(text, file, problems);
  if (!root) return entries;
  if (root->kind != yaml::Kind::Map) {
    problems.error(root->where, "", "a master config maps keys to recipes; this file holds none");
  }
  const bool statesGpus = master::statesGpusPerWorker(*root);
  for (const auto& entry : root->members) {
    const std::string& key = entry.key->text;
    Problems own;
    if (contains(key, '*')) own.error(entry.key->where, key, "a key must not hold `*`");
    Recipe recipe = master::RecipeReader(entry, extraFields, statesGpus, own).read();
    std::vector<Problem> errors;
    for (const auto& problem : own.all()) {
      problems.add(problem);
      if (problem.fatal) errors.push_back(problem);
    }
    if (errors.empty()) {
      entries.recipes.push_back(std::move(recipe));
    } else {
      entries.broken.push_back({key, entry.value, std::move(errors)});
    }
  }
  return entries;
}

}  // namespace sweepd
