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

Strings sharedBlockFiles(const MatrixRow& entry) {
  if (!entry.recipe->fragments) return {};
  const std::string fixedLength =
      entry.recipe->multinode ? "fixed-sequence-multi" : "fixed-sequence-single";
  const std::string name = entry.deployment->isAgentic() ? "agentic" : fixedLength;
  Strings paths{"configs/srt-recipes/" + name + ".yaml"};
  if (isTrue(entry.row.json(), "power")) {
    paths.emplace_back("configs/srt-recipes/telemetry-dcgm.yaml");
  }
  return paths;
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
