#pragma once

#include <mutex>
#include <unordered_map>

#include "recipes/catalog/master.hpp"
#include "recipes/catalog/runners.hpp"
#include "recipes/catalog/tree.hpp"

namespace sweepd {

/// Which of InferenceX's rule sets picks evals, row keys and the fingerprint. Each is named after
/// the month in which it came.
enum class Rules { August2026, September2026, November2026 };

inline constexpr auto kTooOldLayout =
    "this checkout keeps its master configs in .github/configs, as InferenceX did before July "
    "2026. "
    "sweepd reads the formats since then; check out a later commit";

struct SourceFile {
  std::string name;
  std::string text;
};

/// The recipes and runners of one revision, parsed once.
class Catalog {
 public:
  /// `root` is the project's folder inside `tree`: empty, or ending in a slash.
  Catalog(std::shared_ptr<const Tree> tree, std::string root,
          const std::vector<SourceFile>& masters, const std::optional<SourceFile>& runners,
          const Strings& extraFields, Problems& problems);
  /// Reads configs/*-master.yaml and configs/runners.yaml, at the tree's top or under
  /// inferencex-e2e/.
  static std::shared_ptr<Catalog> load(const std::shared_ptr<const Tree>& tree,
                                       const Strings& extraFields, Problems& problems,
                                       NodeSizes assumed = {});
  static std::string findRoot(const Tree& tree);
  static Strings masterFiles(const Tree& tree, const std::string& root);

  [[nodiscard]] const std::vector<Recipe>& recipes() const { return recipes_; }
  [[nodiscard]] const Recipe* find(const std::string& key) const;
  /// The recipes that the globs name, each once, in the order named. Throws when one names nothing,
  /// or a broken entry.
  [[nodiscard]] std::vector<const Recipe*> resolve(const Strings& patterns) const;
  [[nodiscard]] const std::vector<BrokenEntry>& brokenEntries() const { return broken_; }
  [[nodiscard]] const Runners& runners() const { return runners_; }
  [[nodiscard]] const Strings& extraFields() const { return extraFields_; }
  [[nodiscard]] Rules defaultRules() const;
  /// Whoever asks for rules later than August's gets the latest that the files call for.
  [[nodiscard]] Rules rulesFor(std::optional<Rules> asked) const;

  [[nodiscard]] const Tree& tree() const { return *tree_; }
  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] std::optional<std::string> read(const std::string& path) const {
    return tree_->read(root_ + path);
  }
  /// A YAML file of the project, where the last of two equal keys wins. Null when it is missing.
  std::shared_ptr<const Json> document(const std::string& path, Problems& problems) const;

 private:
  struct Document {
    std::shared_ptr<const Json> value;
    Problems problems;
  };

  void add(Recipe recipe, Problems& problems);

  std::shared_ptr<const Tree> tree_;
  std::string root_;
  Strings extraFields_;
  std::vector<Recipe> recipes_;
  std::vector<BrokenEntry> broken_;
  std::unordered_map<std::string, size_t> index_;
  Runners runners_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Document> documents_;
};

}  // namespace sweepd
