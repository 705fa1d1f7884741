#include "recipes/compile/binding.hpp"

#include "recipes/base/format.hpp"
#include "recipes/compile/acceptance.hpp"
#include "recipes/compile/compile.hpp"
#include "recipes/compile/features.hpp"
#include "recipes/compile/reading.hpp"
#include "recipes/compile/schema1.hpp"
#include "recipes/srt/speculation.hpp"
#include "recipes/srt/variant.hpp"

namespace sweepd::srt {
namespace {

constexpr std::string_view kDramPrefix = "@dram.";
constexpr std::string_view kFabricPrefix = "@fabric.";
constexpr int64_t kBytesPerGb = 1'000'000'000;

/// Replaces each string in the value by what `replace` gives for it.
void replaceStrings(Json& value, const std::function<Json(const std::string&)>& replace) {
  if (value.is_string()) {
    value = replace(textOf(value));
  } else if (value.is_structured()) {
    for (auto& item : value) replaceStrings(item, replace);
  }
}

/// The budget covers the GPUs that the first worker has on one node.
std::map<std::string, int64_t> dramBudget(const Catalog& catalog, const Row& row) {
  const int64_t total = integerOf(row.json(), "total-cpu-dram-gb");
  if (!row.offloadsKvToDram() || total <= 0) return {};
  const int64_t ofWorker = row.shape(WorkerRole::Aggregated).gpusPerWorker();
  const int64_t gpus =
      std::min(ofWorker, catalog.runners().gpusPerNode(row.runner()).value_or(ofWorker));
  return {{"total-gb", total},
          {"total-bytes", total * kBytesPerGb},
          {"per-gpu-gb", total / gpus},
          {"per-gpu-bytes", total * kBytesPerGb / gpus}};
}

void resolveDram(Json& recipe, const std::map<std::string, int64_t>& budget) {
  replaceStrings(recipe, [&](const std::string& text) -> Json {
    if (!mentions(text, kDramPrefix)) return text;
    if (Json inner = Json::parse(text, nullptr, false); inner.is_object()) {
      resolveDram(inner, budget);
      return dump(inner);
    }
    const auto size =
        text.starts_with(kDramPrefix) ? budget.find(text.substr(kDramPrefix.size())) : budget.end();
    if (size != budget.end()) return size->second;
    if (budget.empty()) throw InputError("`" + text + "` needs a row with a DRAM budget");
    throw InputError("`" + text +
                     "` must be a whole value that names one of: " + join(keysOf(budget), ", "));
  });
}

/// A single-node eval needs more context than its benchmark.
void widenContext(Json& recipe, const Row& row) {
  if (!row.isEval() || row.isMultinode() || row.isAgentic() ||
      !dig(recipe, {"roles", "agg"}).is_object()) {
    return;
  }
  const std::string engine = engineTypeOf(recipe);
  Strings keys{engine == "sglang" ? "context-length" : "max-model-len"};
  if (engine == "trtllm") keys = {"max_seq_len", "max_num_tokens"};
  for (const auto& key : keys) {
    recipe["roles"]["agg"]["args"][key] = integerOf(row.json(), "max-model-len");
  }
}

/// Those on which all clusters of the row's label agree.
Environment fabricOfRevision(const Runners& runners, const Row& row, const Json& recipe) {
  Environment facts;
  for (const auto& name : fabricNamesIn(recipe)) {
    std::set<std::string> values;
    for (const auto& cluster : runners.clustersOf(row.runner())) {
      values.insert(runners.fabricOf(cluster)[name]);
    }
    if (values.size() == 1 && !values.begin()->empty()) facts[name] = *values.begin();
  }
  return facts;
}

void adjustToRow(BoundRecipe& bound, const Catalog& catalog, const Row& row) {
  Json& recipe = bound.content;
  resolveDram(recipe, dramBudget(catalog, row));
  bound.fabric = fabricOfRevision(catalog.runners(), row, recipe);
  widenContext(recipe, row);
  if (row.requiresPower()) recipe["telemetry"].update({{"enabled", true}, {"required", true}});
  if (row.isEval()) recipe.erase("telemetry");

  if (needsGoldenLength(recipe, row) && !hasGoldenTables(catalog)) {
    bound.neededFiles.push_back(
        {"InferenceX's golden acceptance tables", {"infx/golden_al_distribution"}});
    return;
  }
  bound.acceptanceLength = acceptanceLength(catalog, recipe, row);
  if (row.isEval() || bound.acceptanceLength) setAcceptance(recipe, bound.acceptanceLength);
}

void addNeededFiles(BoundRecipe& bound, const Catalog& catalog, const Recipe& recipe,
                    const Process& client) {
  const auto need = [&](const std::string& description, const Strings& paths) {
    const bool isInRevision = std::ranges::any_of(paths, [&](const std::string& path) {
      return catalog.tree().files().contains(catalog.root() + path);
    });
    if (!isInRevision) bound.neededFiles.push_back({description, paths});
  };
  if (const std::string& script = recipe.setupScript; !script.empty()) {
    Strings paths;
    for (const std::string folder :
         {"benchmarks/multi_node/srt-slurm-recipes/configs/", "srt-slurm:configs/"}) {
      append(paths, {folder + script, fmt::format("{}patches/{}", folder, script)});
    }
    need("the setup script " + script, paths);
  }
  const std::string& script = client.program.argv.at(1);
  if (script.starts_with(recipe_paths::kBenchmarks)) {
    const std::string name = script.substr(std::string_view(recipe_paths::kBenchmarks).size() + 1);
    need("srt-slurm's " + name, {"srt-slurm:src/srtctl/benchmarks/scripts/" + name});
  }
}

/// Compiles it once, to find its faults and what it needs beyond the row's image.
void tryOut(BoundRecipe& bound, const Catalog& catalog, const Row& row) {
  const Recipe recipe = readRecipe(bound.content);
  constexpr int64_t kUsualNodeSize = 8;
  const int64_t nodeSize = recipe.gpusPerNode.value_or(
      catalog.runners().gpusPerNode(row.runner()).value_or(kUsualNodeSize));
  const CompiledRecipe compiled = compile(recipe, row, {.gpusPerNode = nodeSize});
  for (const auto& process : compiled.processes) {
    const std::string& image = process.program.image;
    if (!image.empty() && !contains(bound.otherImages, image)) bound.otherImages.push_back(image);
  }
  addNeededFiles(bound, catalog, recipe, compiled.client);
}

/// A role that names the row's image without its digest gets the row's.
void pinImages(Json& recipe, const Row& row) {
  const std::string unpinned = row.image().substr(0, row.image().find('@'));
  for (auto& role : recipe.at("roles")) {
    if (field(role, "container") == unpinned || field(role, "container") == row.image()) {
      role.erase("container");
    }
  }
  if (dig(recipe, {"frontend", "container_image"}) == unpinned) {
    recipe["frontend"].erase("container_image");
  }
}

/// Nothing when the row names no recipe that the revision holds.
std::optional<BoundRecipe> composeRecipe(const Catalog& catalog, const MatrixRow& entry,
                                         Rules rules) {
  const auto reference = recipeToRun(entry.row);
  if (!reference) return std::nullopt;
  Problems problems;
  auto variant = boundVariant(catalog, entry, *reference, rules, problems);
  problems.throwIfErrors();
  if (!variant) return std::nullopt;
  return BoundRecipe{.reference = RecipeReference{reference->path, variant->name}.text(),
                     .content = std::move(variant->recipe)};
}

/// False when the compiler lacks something.
bool bindForCompiler(LaunchChoice& choice, const Catalog& catalog, const MatrixRow& entry,
                     Rules rules) {
  const Row& row = entry.row;
  auto bound = composeRecipe(catalog, entry, rules);
  if (!bound) {
    if (recipeToRun(row)) choice.missingFeatures.emplace("a recipe file outside the repository");
    return false;
  }
  blamingRow(entry, recipeToRun(row), [&] {
    bound->content = inShapeOfSchema2(std::move(bound->content));
    choice.missingFeatures = missingFeatures(bound->content);
    if (isTrue(row.json(), "cpu-power") && !row.isEval()) {
      choice.missingFeatures.emplace("cpu-power");
    }
    if (!choice.missingFeatures.empty()) return;
    pinImages(bound->content, row);
    adjustToRow(*bound, catalog, row);
    tryOut(*bound, catalog, row);
    choice.recipe = std::move(bound);
  });
  return choice.recipe.has_value();
}

/// srtctl cannot read a fragment, so it is given the whole recipe.
std::optional<BoundRecipe> bindForSrtctl(const Catalog& catalog, const MatrixRow& entry,
                                         Rules rules) {
  auto bound = entry.recipe->fragments ? composeRecipe(catalog, entry, rules) : std::nullopt;
  if (!bound) return std::nullopt;
  blamingRow(entry, recipeToRun(entry.row), [&] {
    Json& recipe = bound->content;
    adjustToRow(*bound, catalog, entry.row);
    recipe["srun_options"]["container-workdir"] = recipe_paths::kWorkspace;
    recipe["post_eval"]["command"] = {"bash", "/infmax-workspace/benchmarks/multi_node/srt_eval.sh",
                                      "{endpoint}", recipe_paths::kWorkspace};
    if (entry.row.isAgentic()) recipe["benchmark"]["env"]["RESULT_DIR"] = "/logs/agentic";
    if (isTrue(field(recipe, "telemetry"), "enabled")) {
      recipe["benchmark"]["concurrencies"] = entry.row.concurrencies();
    }
  });
  return bound;
}

}  // namespace

LaunchChoice chooseLaunch(const std::vector<Launch>& launches, const Catalog& catalog,
                          const MatrixRow& entry, Rules rules) {
  LaunchChoice choice;
  for (const auto& launch : launches) {
    if (!launch.matches(entry.recipe->key, entry.row)) continue;
    if (launch.compilesRecipe() && !bindForCompiler(choice, catalog, entry, rules)) continue;
    if (launch.recipeUse == RecipeUse::Srtctl) choice.recipe = bindForSrtctl(catalog, entry, rules);
    choice.launch = &launch;
    break;
  }
  return choice;
}

Json withFabric(const BoundRecipe& recipe, const Environment& ofPool) {
  Environment facts = recipe.fabric;
  overlay(facts, ofPool);
  Json content = recipe.content;
  replaceStrings(content, [&](const std::string& text) -> Json {
    if (!text.starts_with(kFabricPrefix)) return text;
    const auto fact = facts.find(text.substr(kFabricPrefix.size()));
    if (fact == facts.end()) {
      throw InputError("its recipe uses `" + text + "`; set it in the pool's `fabric`");
    }
    return fact->second;
  });
  return content;
}

}  // namespace sweepd::srt
