#include "recipes/catalog/catalog.hpp"

#include <future>

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

constexpr size_t kMostReadingThreads = 8;
/// A suggestion compares with every key, which is slow.
constexpr size_t kMostSuggestions = 10;

}  // namespace

Strings Catalog::masterFiles(const Tree& tree, const std::string& root) {
  const std::string folder = root + "configs/";
  Strings found;
  for (auto file = tree.files().lower_bound(folder);
       file != tree.files().end() && file->first.starts_with(folder); ++file) {
    const std::string name = file->first.substr(folder.size());
    if (name.ends_with("-master.yaml") && !contains(name, '/') && !name.starts_with('.')) {
      found.push_back(file->first);
    }
  }
  return found;
}

Catalog::Catalog(std::shared_ptr<const Tree> tree, std::string root,
                 const std::vector<SourceFile>& masters, const std::optional<SourceFile>& runners,
                 const Strings& extraFields, Problems& problems)
    : tree_(std::move(tree)), root_(std::move(root)), extraFields_(extraFields) {
  // The first file is read on this thread, and the next few each on their own.
  std::vector<Problems> found(masters.size());
  std::vector<std::future<MasterEntries>> parsed;
  for (size_t i = 0; i < masters.size(); ++i) {
    const bool hasOwnThread = i > 0 && i <= kMostReadingThreads;
    const auto parse = [&, i] {
      return parseMaster(masters[i].text, masters[i].name, extraFields, found[i]);
    };
    parsed.push_back(std::async(hasOwnThread ? std::launch::async : std::launch::deferred, parse));
  }
  if (runners) runners_ = parseRunners(runners->text, runners->name, problems);

  for (size_t i = 0; i < masters.size(); ++i) {
    MasterEntries entries = parsed[i].get();
    for (const auto& problem : found[i].all()) problems.add(problem);
    for (auto& recipe : entries.recipes) add(std::move(recipe), problems);
    append(broken_, entries.broken);
  }
}

void Catalog::add(Recipe recipe, Problems& problems) {
  if (const Recipe* first = find(recipe.key)) {
    const Problem duplicate{.where = recipe.where,
                            .key = recipe.key,
                            .message = fmt::format("duplicate key, first at {}:{}; rename one",
                                                   *first->where.file, first->where.line)};
    problems.add(duplicate);
    broken_.push_back({recipe.key, recipe.source, {duplicate}});
    return;
  }
  index_[recipe.key] = recipes_.size();
  recipes_.push_back(std::move(recipe));
}

std::string Catalog::findRoot(const Tree& tree) {
  return masterFiles(tree, "inferencex-e2e/").empty() ? "" : "inferencex-e2e/";
}

std::shared_ptr<Catalog> Catalog::load(const std::shared_ptr<const Tree>& tree,
                                       const Strings& extraFields, Problems& problems,
                                       NodeSizes assumed) {
  const std::string root = findRoot(*tree);
  std::vector<SourceFile> masters;
  for (const auto& path : masterFiles(*tree, root)) {
    masters.push_back({path, tree->read(path).value_or("")});
  }
  if (masters.empty() && !masterFiles(*tree, ".github/").empty()) throw InputError(kTooOldLayout);
  if (masters.empty()) {
    problems.error(
        "the repository has no configs/*-master.yaml, at its top or under inferencex-e2e/");
  }
  std::optional<SourceFile> runners;
  if (auto text = tree->read(root + "configs/runners.yaml")) {
    runners = {root + "configs/runners.yaml", std::move(*text)};
  }
  auto catalog = std::make_shared<Catalog>(tree, root, masters, runners, extraFields, problems);
  catalog->runners_.assumed = std::move(assumed);
  return catalog;
}

const Recipe* Catalog::find(const std::string& key) const {
  const auto found = index_.find(key);
  return found == index_.end() ? nullptr : &recipes_[found->second];
}

std::vector<const Recipe*> Catalog::resolve(const Strings& patterns) const {
  Problems problems;
  std::vector<const Recipe*> named;
  std::set<const Recipe*> seen;
  for (const auto& pattern : patterns) {
    const bool isGlob = pattern.find_first_of("*?") != std::string::npos;
    const auto names = [&](const std::string& key) {
      return isGlob ? globMatch(pattern, key) : pattern == key;
    };
    bool matched = false;
    for (const auto& entry : broken_) {
      if (!names(entry.key)) continue;
      matched = true;
      for (const auto& problem : entry.errors) problems.add(problem);
    }
    for (const auto& recipe : recipes_) {
      if (!names(recipe.key)) continue;
      matched = true;
      if (seen.insert(&recipe).second) named.push_back(&recipe);
    }
    if (matched) continue;
    Strings keys;
    if (problems.errors() < kMostSuggestions) {
      for (const auto& recipe : recipes_) keys.push_back(recipe.key);
    }
    problems.error("unknown key: no recipe matches `" + pattern + "`" + suggestion(pattern, keys));
  }
  problems.throwIfErrors();
  return named;
}

Rules Catalog::rulesFor(std::optional<Rules> asked) const {
  if (asked == Rules::August2026) return Rules::August2026;
  return std::max(asked.value_or(Rules::August2026), defaultRules());
}

Rules Catalog::defaultRules() const {
  if (std::ranges::any_of(recipes_, &Recipe::statesGpus)) return Rules::November2026;
  // The file came with those rules, and nothing in the masters tells them from the ones before.
  const bool isLateF4 =
      tree_->files().contains(root_ + "configs/srt-recipes/telemetry-native.yaml");
  if (isLateF4) return Rules::November2026;
  const bool later = runners_.laterFormat || root_.ends_with("inferencex-e2e/") ||
                     std::ranges::any_of(recipes_, &Recipe::laterFormat);
  return later ? Rules::September2026 : Rules::August2026;
}

std::shared_ptr<const Json> Catalog::document(const std::string& path, Problems& problems) const {
  const std::scoped_lock lock(mutex_);
  const auto [entry, isNew] = documents_.try_emplace(path);
  Document& document = entry->second;
  if (const auto text = isNew ? read(path) : std::nullopt) {
    const auto node =
        yaml::parse(*text, root_ + path, document.problems, yaml::Duplicates::LastWins);
    document.value = std::make_shared<const Json>(node ? yaml::toJson(*node) : Json());
  }
  for (const auto& problem : document.problems.all()) problems.add(problem);
  return document.value;
}

}  // namespace sweepd
