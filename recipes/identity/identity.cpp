#include "recipes/identity/identity.hpp"

#include <filesystem>
#include <set>

#include "recipes/base/wire.hpp"
#include "recipes/hash/sha256.hpp"
#include "recipes/srt/reference.hpp"

namespace sweepd {
namespace {

bool isInputByDefault(const std::string& path) {
  return !globMatch("*configs/*-master.yaml", path) && !globMatch("*perf-changelog.yaml", path) &&
         !globMatch("*perf-changelog/*", path) && !lowercase(path).ends_with(".md");
}

bool patternNames(std::string pattern, const std::string& path) {
  if (pattern.starts_with("./")) pattern.erase(0, 2);
  if (pattern.ends_with('/')) pattern.pop_back();
  if (globMatch(pattern, path) || globMatch(replaceAll(pattern, "**/", ""), path)) return true;
  const bool namesItsFolder = globMatch(pattern + "/*", path);
  // A submodule is a single entry.
  const bool reachesIntoIt = pattern.starts_with(path + "/");
  return namesItsFolder || reachesIntoIt;
}

/// A pattern may start at the top of the tree or at the project's root.
bool isInput(const Catalog& catalog, const Strings& patterns, const std::string& path) {
  const std::string& root = catalog.root();
  const bool isUnderRoot = !root.empty() && path.starts_with(root);
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return patternNames(pattern, path) ||
           (isUnderRoot && patternNames(pattern, path.substr(root.size())));
  });
}

/// The file at `path` or those under it, and any folder on the way that is a link.
Strings filesAt(const Manifest& files, const std::string& path) {
  Strings found;
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    if (files.contains(path.substr(0, end))) found.push_back(path.substr(0, end));
  }
  const std::string folder = path == "." ? "" : path + "/";
  for (auto file = files.lower_bound(folder); file != files.end(); ++file) {
    if (!file->first.starts_with(folder)) break;
    found.push_back(file->first);
  }
  return found;
}

std::string resolveLink(const std::string& link, const std::string& target) {
  std::string path = (std::filesystem::path(link).parent_path() / target).lexically_normal();
  if (path.ends_with('/')) path.pop_back();
  return path;
}

/// Adds the file or folder at `path`, and whatever it reaches through symbolic links.
void addReached(const Tree& tree, const std::string& path, Manifest& manifest) {
  Strings pending{path};
  while (!pending.empty()) {
    const Strings files = filesAt(tree.files(), pending.back());
    pending.pop_back();
    for (const auto& file : files) {
      const bool isNew = manifest.emplace(file, tree.files().at(file)).second;
      if (!isNew) continue;
      if (const auto target = tree.linkTarget(file)) pending.push_back(resolveLink(file, *target));
    }
  }
}

/// Deadlines, ports, order and checks cannot change a measurement, so they are left out.
Json measuringParts(const Launch& launch, PointKind kind) {
  Json services = Json::object();
  for (const auto& service : launch.services) {
    services[service.name] = {{"command", service.command},
                              {"role", wire::encode(service.role)},
                              {"node", wire::encode(service.node)},
                              {"env", service.env}};
    if (!service.srunArguments.empty()) services[service.name]["srun-args"] = service.srunArguments;
  }
  Environment env = launch.env;
  env.erase("VLLM_ENGINE_READY_TIMEOUT_S");
  return {{"services", services},
          {"run", launch.commandFor(kind)},
          {"process", launch.process},
          {"env", env},
          {"reset", launch.shareServer ? launch.reset : ""},
          {"speculation", field(launch.definition, "speculation")}};
}

Json measuringParts(const BoundRecipe& recipe) {
  Json content = recipe.content;
  for (const auto* key : {"name", "identity", "health_check", "slurm"}) content.erase(key);
  return {{"content", content}, {"fabric", recipe.fabric}};
}

/// Setup scripts call each other and apply patches, so their whole folder counts.
Strings filesNamedBy(const BoundRecipe& recipe) {
  const std::string text = dump(recipe.content);
  Strings paths;
  if (!textOf(recipe.content, "setup_script").empty() || mentions(text, "/configs/")) {
    paths.emplace_back("benchmarks/multi_node/srt-slurm-recipes/configs");
  }
  constexpr std::string_view kWorkspace = "/infmax-workspace/";
  for (size_t at = text.find(kWorkspace); at != std::string::npos;
       at = text.find(kWorkspace, at + 1)) {
    const size_t start = at + kWorkspace.size();
    const std::string path = text.substr(start, text.find_first_of(" \"'\\,;:", start) - start);
    if (!path.empty()) paths.push_back(resolveLink("", path));
  }
  return paths;
}

void findDifferences(const Json& a, const Json& b, const std::string& path, Strings& found) {
  if (!a.is_object() || !b.is_object()) {
    if (canonical(a) != canonical(b)) found.push_back(path);
    return;
  }
  std::set<std::string> keys;
  for (const auto& [key, value] : a.items()) keys.insert(key);
  for (const auto& [key, value] : b.items()) keys.insert(key);
  for (const auto& key : keys) {
    findDifferences(field(a, key), field(b, key), path.empty() ? key : path + "." + key, found);
  }
}

}  // namespace

IdentityHasher::IdentityHasher(const Identity& identity) {
  constexpr std::string_view kRowKey = R"("row":)";
  Json whole = identity;
  whole["row"] = 0;
  const std::string text = canonical(whole);
  // The keys that sort after it hold no text.
  const size_t row = text.rfind(kRowKey) + kRowKey.size();
  beforeRow_ = text.substr(0, row);
  afterRow_ = text.substr(row + 1);
}

Identity identityOf(const Catalog& catalog, const MatrixRow& entry, const Launch& launch) {
  Identity identity{.kind = entry.row.kind(),
                    .launch = measuringParts(launch, entry.row.kind()),
                    .shareServer = launch.shareServer};
  // A bound recipe counts by its content, so that an edit to another variant of its file does not.
  if (launch.recipe) identity.launch["recipe"] = measuringParts(*launch.recipe);
  for (const auto& path : launch.recipe ? filesNamedBy(*launch.recipe) : recipeFiles(entry)) {
    addReached(catalog.tree(), catalog.root() + path, identity.recipeFiles);
  }
  return identity;
}

Manifest launchInputs(const Catalog& catalog, const Launch& launch) {
  Manifest manifest;
  for (const auto& [path, hash] : catalog.tree().files()) {
    const bool counts =
        launch.inputs ? isInput(catalog, *launch.inputs, path) : isInputByDefault(path);
    if (counts) addReached(catalog.tree(), path, manifest);
  }
  return manifest;
}

bool namesAnyFile(const Catalog& catalog, const std::string& pattern) {
  const Strings patterns{pattern};
  return std::ranges::any_of(catalog.tree().files(), [&](const auto& file) {
    return isInput(catalog, patterns, file.first);
  });
}

Strings differingPaths(const Json& a, const Json& b) {
  Strings found;
  findDifferences(a, b, "", found);
  return found;
}

Strings differingFiles(const Manifest& a, const Manifest& b) {
  std::vector<std::pair<std::string, std::string>> entries;
  std::ranges::set_symmetric_difference(a, b, std::back_inserter(entries));
  Strings paths;
  for (const auto& [path, hash] : entries) {
    if (paths.empty() || paths.back() != path) paths.push_back(path);
  }
  return paths;
}

Strings differingSettings(Identity a, Identity b) {
  a.inputs = b.inputs;
  a.recipeFiles.clear();
  b.recipeFiles.clear();
  return differingPaths(a, b);
}

}  // namespace sweepd
