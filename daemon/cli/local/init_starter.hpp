#pragma once

#include "cluster/process/files.hpp"
#include "recipes/base/names.hpp"

namespace sweepd::cli {

enum class Starter { Vllm, Sglang, LlamaCpp };

constexpr auto namesOf(Starter /*tag*/) {
  using enum Starter;
  return std::to_array<Named<Starter>>(
      {{Vllm, "vllm"}, {Sglang, "sglang"}, {LlamaCpp, "llama.cpp"}});
}

/// The file of a starter's folder that names the model.
inline constexpr auto kStarterRecipes = "configs/starter-master.yaml";

/// Writes a recipe and its launch. Throws InputError rather than replace a file.
void writeStarter(Starter starter, const fs::path& folder);

}  // namespace sweepd::cli
