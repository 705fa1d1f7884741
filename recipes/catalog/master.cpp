#include "recipes/catalog/master.hpp"

#include <regex>

namespace sweepd {
namespace {

constexpr int64_t kMaxParallelism = 4096;

bool isPlainRelativePath(const std::string& path) {
  const Strings parts = split(path, '/');
  return !path.empty() && !path.ends_with('/') && !contains(path, ':') && !contains(parts, "") &&
         !contains(parts, ".") && !contains(parts, "..");
}

Json readComponent(Fields& parent, std::string_view key, bool needsVersion) {
  if (!parent.has(key)) return nullptr;
  Fields component = parent.child(key);
  component.require({"name"});
  if (needsVersion) component.require({"version"});
  for (const auto* name : {"name", "version"}) {
    if (component.text(name, "?").empty()) component.error(name, "must not be empty");
  }
  if (component.text("version").starts_with("image:")) {
    component.error("version", "give the component's own version, not an image");
  }
  component.rejectUnknown();
  return yaml::toJson(*component.node());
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
    shared_ = readComponents(entry_, Json::object());
    recipeDir_ = entry_.text("srt-recipe-dir");
    recipe_.laterFormat = recipe_.fragments = entry_.has("srt-recipe-dir");
    if (recipe_.fragments && !isPlainRelativePath(recipeDir_)) {
      entry_.error("srt-recipe-dir", "must be a relative path without `..` or a colon");
    }
    if (entry_.has("scenarios")) readScenarios(entry_.child("scenarios"));
    rejectUndeclared(entry_);
    return std::move(recipe_);
  }

 private:
  static void rejectUndeclared(const Fields& fields) {
    fields.rejectUnknown([](const std::string& key) {
      return "to carry it into the rows, list it under `extra-fields` in sweepd's configuration or "
             "pass "
             "`--extra-field " +
             key + "`";
    });
  }

  void readExtras(Fields& fields, Json& into) const {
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
    const Json own{{"router", readComponent(fields, "router", true)},
                   {"kv-p2p-transfer", transfer.empty() ? Json() : Json(transfer)}};
    Json merged = Json::object();
    for (const auto& [key, value] : own.items()) {
      if (!value.is_null() && outer.contains(key)) {
        fields.error(key, "is set on the entry too; keep one of them");
      }
      if (!value.is_null() || outer.contains(key)) {
        merged[key] = value.is_null() ? outer[key] : value;
      }
    }
    for (const auto& name : extraFields_) {
      if (outer.contains(name)) merged[name] = outer[name];
    }
    readExtras(fields, merged);
    return merged;
  }

  void readScenarios(Fields scenarios) {
    const auto fixed = scenarios.list("fixed-seq-len");
    const auto agentic = scenarios.list("agentic-coding");
    for (size_t i = 0; i < fixed.size(); ++i) {
      readBlock(scenarios.nested(fixed[i], "fixed-seq-len[" + std::to_string(i) + "]"), false);
    }
    for (size_t i = 0; i < agentic.size(); ++i) {
      readBlock(scenarios.nested(agentic[i], "agentic-coding[" + std::to_string(i) + "]"), true);
    }
    recipe_.videoBlocks = scenarios.list("video-generation").size();
    if (recipe_.videoBlocks > 0) {
      recipe_.laterFormat = true;
      scenarios.warn("video-generation",
                     "not planned: sweepd does not run video-generation blocks");
    } else if (fixed.empty() && agentic.empty()) {
      scenarios.error("", "needs a `fixed-seq-len` or `agentic-coding` block");
    }
    if (!agentic.empty() && !recipe_.runner.empty() && !recipe_.runner.starts_with("cluster:")) {
      entry_.error("runner", "an agentic recipe needs a runner of the form `cluster:NAME`");
    }
    scenarios.rejectUnknown();
  }

  void readBlock(Fields block, bool agentic) {
    Deployment common{.agentic = agentic, .components = shared_, .laterKeys = Json::object()};
    block.require({"search-space"});
    if (agentic) {
      common.dramUtilization = block.number("dram-utilization", 0);
      if (block.has("dram-utilization") &&
          !(common.dramUtilization > 0 && common.dramUtilization <= 1)) {
        block.error("dram-utilization", "must be above 0 and at most 1");
      }
    } else {
      block.require({"isl", "osl"});
      common.isl = block.integer("isl", 0);
      common.osl = block.integer("osl", 0);
      if (readSwitch(block, "require-power", common) &&
          (common.isl != 8192 || common.osl != 1024)) {
        block.error("require-power", "works only on blocks of isl 8192 and osl 1024");
      }
    }
    readExtras(block, common.components);
    const auto rows = block.list("search-space");
    bool offloads = false;
    for (size_t i = 0; i < rows.size(); ++i) {
      recipe_.deployments.push_back(
          readRow(block.nested(rows[i], "search-space[" + std::to_string(i) + "]"), common));
      offloads = offloads || recipe_.deployments.back().kvOffloading == "dram";
    }
    if (offloads && !block.has("dram-utilization")) {
      block.error("", "`kv-offloading: dram` needs `dram-utilization` on its block");
    }
    if (!offloads && common.dramUtilization > 0) {
      block.warn("dram-utilization",
                 "has no effect, since every row has `kv-offloading: none`; remove it");
    }
    rejectUndeclared(block);
  }

  bool readSwitch(Fields& fields, const std::string& key, Deployment& into) {
    recipe_.laterFormat = fields.has(key) || recipe_.laterFormat;
    if (fields.flag(key)) into.laterKeys[key] = true;
    return into.laterKeys.contains(key);
  }

  Deployment readRow(Fields row, Deployment deployment) {
    deployment.where = row.where();
    readConcurrencies(row, deployment);
    deployment.specDecoding = row.choice("spec-decoding", {"none", "mtp", "draft_model"}, "none");
    if (recipe_.multinode) {
      readWorkers(row, deployment);
      for (const auto* key : {"ep", "dp-attn"}) {
        if (deployment.agentic && row.node()->find(key) && row.has(key)) {
          row.warn(key, "has no effect beside the workers' own; remove it");
        }
      }
    } else {
      readTopology(row, deployment);
    }
    Json components = Json::object();
    if (deployment.agentic) {
      if (!recipe_.multinode) row.require({"kv-offloading"});
      deployment.kvOffloading = row.choice("kv-offloading", {"none", "dram"}, "none");
      const Json backend = readComponent(row, "kv-offload-backend", false);
      if (backend.is_null() == (deployment.kvOffloading == "dram")) {
        row.error("kv-offload-backend",
                  "is required with `kv-offloading: dram`, and allowed only with it");
      }
      if (!backend.is_null()) components["kv-offload-backend"] = backend;
      readSwitch(row, "require-power", deployment);
    }
    components.update(readComponents(row, deployment.components));
    deployment.components = std::move(components);
    if (recipe_.disagg && !deployment.components.contains("kv-p2p-transfer")) {
      row.error("", "a disaggregated recipe needs `kv-p2p-transfer` on the entry or on every row");
    }
    readRecipeFiles(row, deployment);
    const bool power = recipe_.multinode && readSwitch(row, "power", deployment);
    if (readSwitch(row, "cpu-power", deployment) && !power &&
        (recipe_.multinode || deployment.agentic)) {
      row.error("cpu-power", "needs `power: true`");
    }
    rejectUndeclared(row);
    return deployment;
  }

  void readConcurrencies(Fields& row, Deployment& deployment) const {
    const size_t before = row.problems().errors();
    deployment.concList = row.integers("conc-list");
    deployment.concStart = row.integer("conc-start", 0);
    deployment.concEnd = row.integer("conc-end", 0);
    if (row.problems().errors() > before) return;
    const bool range = deployment.concStart > 0 && deployment.concEnd > 0;
    if (range == !deployment.concList.empty()) {
      row.error("conc-list", "give either `conc-list`, or `conc-start` and `conc-end`");
    } else if (range && deployment.concStart > deployment.concEnd) {
      row.error("conc-start", "must not be above `conc-end`");
    } else if (!range && deployment.concStart + deployment.concEnd > 0) {
      row.warn(deployment.concStart > 0 ? "conc-start" : "conc-end",
               "has no effect beside `conc-list`; remove it");
    }
    if (recipe_.fragments &&
        std::set(deployment.concList.begin(), deployment.concList.end()).size() <
            deployment.concList.size()) {
      row.error("conc-list", "repeats a concurrency; remove the repeat");
    }
  }

  static void readParallelism(Fields& fields, Deployment& into) {
    fields.require({"tp"});
    into.tp = fields.integer("tp", 1, 1, kMaxParallelism);
    into.pp = fields.integer("pp", 1, 1, kMaxParallelism);
    into.dcp = fields.integer("dcp-size", 1, 1, kMaxParallelism);
    into.pcp = fields.integer("pcp-size", 1, 1, kMaxParallelism);
    into.ep = fields.integer("ep", 1, 0, kMaxParallelism);
    into.dpAttention = fields.flag("dp-attn");
    if (into.tp % into.dcp != 0) fields.error("dcp-size", "must divide `tp`");
  }

  static void readTopology(Fields& row, Deployment& deployment) {
    readParallelism(row, deployment);
    for (const auto* key : {"worker", "prefill", "decode", "num-nodes"}) {
      if (row.node()->find(key) && row.has(key)) {
        row.error(key, "needs `multinode: true` on the entry");
      }
    }
  }

  Json readWorker(Fields& row, const std::string& role) {
    Fields worker = row.child(role);
    Deployment shape;
    readParallelism(worker, shape);
    worker.require({"ep", "dp-attn"});
    if (role != "worker") worker.require({"num-worker"});
    worker.integer("num-worker", 1, role == "worker" ? 1 : 0, kMaxParallelism);
    worker.text("hardware");
    for (const auto& setting : worker.texts("additional-settings")) {
      if (!contains(setting, '=') || !isVariableName(setting.substr(0, setting.find('=')))) {
        worker.error("additional-settings", "`" + setting + "` is not of the form NAME=value");
      } else if (recipe_.fragments && recipe_.framework != "llmd-vllm" &&
                 (setting.starts_with("CONFIG_FILE=") ||
                  setting.starts_with("EVAL_CONFIG_FILE="))) {
        worker.error(
            "additional-settings",
            "beside `srt-recipe-dir`, name the recipe with `srt-recipe` or `eval-srt-recipe`");
      }
    }
    if (role != "worker" && worker.has("dwdp-size")) {
      recipe_.laterFormat = true;
      const bool plain = shape.tp * shape.pp * shape.pcp * shape.ep == 1 && !shape.dpAttention;
      if (worker.integer("dwdp-size", 1, 1, kMaxParallelism) > 1 && (role == "decode" || !plain)) {
        worker.error("dwdp-size", "above 1 needs a prefill block with no other parallelism");
      }
    }
    if (role != "worker" && worker.integer("gpus-per-worker", 0) > 0) recipe_.laterFormat = true;
    for (const auto& name : extraFields_) worker.get(name);
    rejectUndeclared(worker);
    Json block =
        worker.node()->kind == yaml::Kind::Map ? yaml::toJson(*worker.node()) : Json::object();
    block["pp"] = shape.pp;
    block["dcp-size"] = shape.dcp;
    block["pcp-size"] = shape.pcp;
    return block;
  }

  void readWorkers(Fields& row, Deployment& deployment) {
    const bool aggregate = row.has("worker");
    if (row.has("num-nodes") != aggregate) {
      row.error("num-nodes", "`worker` and `num-nodes` go together");
    }
    if (!aggregate) {
      row.require({"prefill", "decode"});
      if (!row.has("prefill") || !row.has("decode")) return;
      deployment.prefill = readWorker(row, "prefill");
      deployment.decode = readWorker(row, "decode");
      if (textOf(deployment.prefill, "hardware").empty() !=
          textOf(deployment.decode, "hardware").empty()) {
        row.error("prefill", "`hardware` stands on both workers or on neither");
      }
      return;
    }
    recipe_.laterFormat = true;
    if (recipe_.disagg) {
      row.error("worker", "a disaggregated recipe takes `prefill` and `decode` instead");
    }
    for (const auto* key : {"prefill", "decode"}) {
      if (row.has(key)) row.error(key, "cannot stand beside `worker`");
    }
    deployment.numNodes = row.integer("num-nodes", 1, 1, kMaxParallelism);
    deployment.prefill = {{"num-worker", 1}};
    deployment.prefill.update(readWorker(row, "worker"));
    deployment.decode = deployment.prefill;
    deployment.decode["num-worker"] = 0;
    deployment.decode.erase("additional-settings");
  }

  void readRecipeFiles(Fields& row, Deployment& deployment) {
    if (recipe_.fragments) row.require({"srt-recipe"});
    for (const std::string key : {"srt-recipe", "eval-srt-recipe"}) {
      if ((key == "eval-srt-recipe" && !recipe_.multinode) || !row.has(key)) continue;
      static const std::regex selector(R"(base|override_[\w-]+|zip_override_[\w-]+(\[\d{1,6}\])?)");
      recipe_.laterFormat = true;
      const std::string reference = row.text(key);
      const size_t colon = reference.find(':');
      if (!isPlainRelativePath(reference.substr(0, colon))) {
        row.error(key, "must be a relative path without `..`");
      }
      if (colon != std::string::npos &&
          (reference.size() > 1000 || !std::regex_match(reference.substr(colon + 1), selector))) {
        row.error(key,
                  "the selector must be `base`, `override_NAME` or `zip_override_NAME[INDEX]`");
      }
      const std::string folder = std::string("benchmarks/") +
                                 (recipe_.multinode ? "multi" : "single") +
                                 "_node/srt-slurm-recipes/" + recipeDir_ + "/";
      deployment.laterKeys[key] = recipe_.fragments ? folder + reference : reference;
    }
  }

  Fields entry_;
  const Strings& extraFields_;
  Recipe recipe_;
  Json shared_;
  std::string recipeDir_;
};

}  // namespace

int64_t workerGpus(const Json& worker) {
  return integerOf(worker, "tp", 1) * integerOf(worker, "pp", 1) *
         integerOf(worker, "pcp-size", 1) * integerOf(worker, "dwdp-size", 1);
}

std::vector<Recipe> parseMaster(std::string_view text, const std::string& file,
                                const Strings& extraFields, Problems& problems) {
  std::vector<Recipe> recipes;
  const auto root = yaml::parse(text, file, problems);
  if (!root) return recipes;
  if (root->kind != yaml::Kind::Map) {
    problems.error(root->where, "", "a master config maps keys to recipes; this file holds none");
  }
  for (const auto& entry : root->members) {
    const size_t before = problems.errors();
    if (contains(entry.key->text, '*')) {
      problems.error(entry.key->where, entry.key->text, "a key must not hold `*`");
    }
    Recipe recipe = RecipeReader(entry, extraFields, problems).read();
    if (problems.errors() == before) recipes.push_back(std::move(recipe));
  }
  return recipes;
}

}  // namespace sweepd
