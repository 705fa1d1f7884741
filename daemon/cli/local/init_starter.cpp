#include "daemon/cli/local/init_starter.hpp"

#include "daemon/intake/admission.hpp"

namespace sweepd::embedded {
std::string_view starterRecipes();
std::string_view vllmStarter();
std::string_view sglangStarter();
std::string_view llamaCppStarter();
}  // namespace sweepd::embedded

namespace sweepd::cli {
namespace {

struct StarterText {
  std::string_view launches;
  Environment values;
};

StarterText textOfStarter(Starter starter) {
  if (starter == Starter::LlamaCpp) {
    return {embedded::llamaCppStarter(),
            {{"@MODEL@", "ggml-org/gemma-3-1b-it-GGUF"},
             {"@MODEL_HINT@", "the absolute path of a .gguf file, or a repository on Hugging Face"},
             {"@IMAGE@", "ghcr.io/ggml-org/llama.cpp:server-cuda"},
             {"@LENGTH@", "128"},
             {"@CONCURRENCIES@", "[1, 2, 4, 8]"}}};
  }
  const bool isVllm = starter == Starter::Vllm;
  return {isVllm ? embedded::vllmStarter() : embedded::sglangStarter(),
          {{"@MODEL@", "Qwen/Qwen3-0.6B"},
           {"@MODEL_HINT@", "an id on Hugging Face, or the absolute path of the weights"},
           {"@IMAGE@", isVllm ? "vllm/vllm-openai:latest" : "lmsysorg/sglang:latest"},
           {"@LENGTH@", "1024"},
           {"@CONCURRENCIES@", "[1, 4, 16, 64]"}}};
}

}  // namespace

void writeStarter(Starter starter, const fs::path& folder) {
  const StarterText text = textOfStarter(starter);
  std::string recipes =
      replaceAll(std::string(embedded::starterRecipes()), "@ENGINE@", nameOf(starter));
  for (const auto& [mark, value] : text.values) recipes = replaceAll(recipes, mark, value);
  const std::map<fs::path, std::string_view> files{{folder / kStarterRecipes, recipes},
                                                   {folder / kRevisionLaunches, text.launches}};
  for (const auto& [path, content] : files) {
    if (fs::exists(path)) {
      throw InputError(path.string() + " exists already; choose another folder");
    }
  }
  for (const auto& [path, content] : files) {
    fs::create_directories(path.parent_path());
    writeAtomically(fs::absolute(path), content, 0644);
  }
}

}  // namespace sweepd::cli
