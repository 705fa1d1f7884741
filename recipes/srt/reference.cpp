#include "recipes/srt/reference.hpp"

namespace sweepd {
namespace {

/// InferenceX's launchers copy their own folder of recipes to srt-slurm's `recipes/`.
std::optional<RecipeReference> referenceInSetting(const Row& row, const std::string& name) {
  constexpr std::string_view kCopiedFolder = "recipes/";
  std::string text = row.additionalSettings()[name];
  if (text.starts_with(kCopiedFolder)) {
    text.replace(0, kCopiedFolder.size(), "benchmarks/multi_node/srt-slurm-recipes/");
  }
  return RecipeReference::parse(text);
}

}  // namespace

std::optional<RecipeReference> RecipeReference::parse(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const size_t colon = text.find(':');
  if (colon == std::string::npos) return RecipeReference{.path = text};
  return RecipeReference{.path = text.substr(0, colon), .selector = text.substr(colon + 1)};
}

std::optional<RecipeReference> recipeReference(const Row& row) {
  if (auto own = RecipeReference::parse(row.text("srt-recipe"))) return own;
  return referenceInSetting(row, "CONFIG_FILE");
}

std::optional<RecipeReference> recipeToRun(const Row& row) {
  if (!row.isEval()) return recipeReference(row);
  if (auto own = RecipeReference::parse(row.text("eval-srt-recipe"))) return own;
  if (auto named = referenceInSetting(row, "EVAL_CONFIG_FILE")) return named;
  return recipeReference(row);
}

Strings sharedBlockFiles(const MatrixRow& entry) {
  if (!entry.recipe->fragments) return {};
  const std::string size = entry.recipe->multinode ? "multi" : "single";
  // A revision has the files that its own layout calls for, and lacks the others.
  Strings names = entry.deployment->isAgentic() ? Strings{"agentic", "agentic-" + size}
                                                : Strings{"fixed-sequence-" + size};
  if (!entry.recipe->multinode) names.emplace_back("telemetry-native");
  if (isTrue(entry.row.json(), "power")) names.emplace_back("telemetry-dcgm");
  for (auto& name : names) name = "configs/srt-recipes/" + name + ".yaml";
  return names;
}

Strings recipeFiles(const MatrixRow& entry) {
  std::vector references{recipeReference(entry.row)};
  if (entry.row.isEval()) {
    references.push_back(RecipeReference::parse(entry.row.text("eval-srt-recipe")));
    references.push_back(referenceInSetting(entry.row, "EVAL_CONFIG_FILE"));
  }
  Strings paths = sharedBlockFiles(entry);
  for (const auto& reference : references) {
    if (reference) paths.push_back(reference->path);
  }
  return paths;
}

}  // namespace sweepd
