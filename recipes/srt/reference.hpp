#pragma once

#include "recipes/catalog/matrix_row.hpp"

namespace sweepd {

/// `path[:selector]`, with the path from the project's root.
struct RecipeReference {
  std::string path;
  std::string selector;

  /// Nothing for an empty text.
  static std::optional<RecipeReference> parse(const std::string& text);
  [[nodiscard]] std::string text() const { return selector.empty() ? path : path + ":" + selector; }
};

/// By the row's `srt-recipe`, or else its `CONFIG_FILE` setting.
std::optional<RecipeReference> recipeReference(const Row& row);

/// The same, unless the row is an eval and names a recipe for that.
std::optional<RecipeReference> recipeToRun(const Row& row);

/// The files over which the row's recipe is laid, where that is a fragment.
Strings sharedBlockFiles(const MatrixRow& entry);

/// Every file whose content is part of the row's recipe.
Strings recipeFiles(const MatrixRow& entry);

/// Gives what `step` throws the place of the row and the name of the file.
template <class Step>
auto blamingRow(const MatrixRow& entry, const std::optional<RecipeReference>& reference,
                Step step) {
  const auto errorOf = [&](const std::string& message) {
    const std::string prefix = reference ? reference->text() + ": " : "";
    return InputError({Problem{
        .where = entry.deployment->where, .key = entry.recipe->key, .message = prefix + message}});
  };
  try {
    return step();
  } catch (const InputError& error) {
    throw errorOf(error.what());
  } catch (const Json::exception&) {
    throw errorOf("a value has the wrong type for an srt-slurm recipe");
  }
}

}  // namespace sweepd
