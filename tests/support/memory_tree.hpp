#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/hash/sha256.hpp"

namespace sweepd {

/// A revision made of texts.
class MemoryTree final : public Tree {
 public:
  explicit MemoryTree(std::map<std::string, std::string> texts) : texts_(std::move(texts)) {
    for (const auto& [path, text] : texts_) files_[path] = sha256(text);
  }
  [[nodiscard]] const std::map<std::string, std::string>& files() const override { return files_; }
  [[nodiscard]] std::optional<std::string> read(const std::string& path) const override {
    return texts_.contains(path) ? std::optional(texts_.at(path)) : std::nullopt;
  }

 private:
  std::map<std::string, std::string> texts_;
  std::map<std::string, std::string> files_;
};

/// Throws InputError for any error.
inline std::shared_ptr<Catalog> catalogOf(std::map<std::string, std::string> texts) {
  Problems problems;
  auto catalog = Catalog::load(std::make_shared<MemoryTree>(std::move(texts)), {}, problems);
  problems.throwIfErrors();
  return catalog;
}

/// One single-node, fixed-length entry of a master config. `rows` is its search space, in flow
/// style.
inline std::string entryOf(const std::string& key, const std::string& rows,
                           const std::string& image = "engine:1") {
  return key + ":\n  {image: \"" + image + "\", model: m, model-prefix: " + key +
         ", precision: fp8, framework: vllm, runner: h200, multinode: false,\n" +
         "   scenarios: {fixed-seq-len: [{isl: 1024, osl: 1024, search-space: [" + rows + "]}]}}\n";
}

}  // namespace sweepd
