#include "recipes/identity/identity.hpp"

#include <filesystem>

#include "recipes/srt/srt.hpp"

namespace sweepd {
namespace {

bool isInputByDefault(const std::string& path) {
  return !globMatch("*configs/*-master.yaml", path) && !globMatch("*perf-changelog.yaml", path) &&
         !globMatch("*perf-changelog/*", path) && !lowercase(path).ends_with(".md");
}

bool isInput(const Strings& patterns, const std::string& path) {
  return std::ranges::any_of(patterns, [&](std::string pattern) {
    if (pattern.starts_with("./")) pattern.erase(0, 2);
    if (pattern.ends_with('/')) pattern.pop_back();
    // A pattern may name a folder, or reach into a submodule, which is a single entry.
    return globMatch(pattern, path) || globMatch(replaceAll(pattern, "**/", ""), path) ||
           globMatch(pattern + "/*", path) || pattern.starts_with(path + "/");
  });
}

bool isInput(const Catalog& catalog, const Strings& patterns, const std::string& path) {
  const std::string& root = catalog.root();
  return isInput(patterns, path) ||
         (!root.empty() && path.starts_with(root) && isInput(patterns, path.substr(root.size())));
}

/// Adds the file or folder at `path`, and whatever it reaches through symbolic links.
void addReached(const Tree& tree, const std::string& path, Manifest& manifest) {
  const Manifest& files = tree.files();
  for (Strings pending{path}; !pending.empty();) {
    const std::string next = std::move(pending.back());
    pending.pop_back();
    const auto add = [&](const Manifest::value_type& file) {
      const std::string link = manifest.insert(file).second ? tree.linkTarget(file.first) : "";
      if (link.empty()) return;
      std::string target =
          (std::filesystem::path(file.first).parent_path() / link).lexically_normal();
      if (target.ends_with('/')) target.pop_back();
      pending.push_back(std::move(target));
    };
    // A folder on the way may be a link too.
    for (size_t end = 0; end != std::string::npos;) {
      end = next.find('/', end + 1);
      if (const auto file = files.find(next.substr(0, end)); file != files.end()) add(*file);
    }
    const std::string folder = next == "." ? "" : next + "/";
    for (auto file = files.lower_bound(folder);
         file != files.end() && file->first.starts_with(folder); ++file) {
      add(*file);
    }
  }
}

/// Deadlines, ports, order and checks cannot change a measurement, so they are left out.
Json measuringParts(const Launch& launch, bool eval) {
  Json services = Json::object();
  for (const auto& service : launch.services) {
    services[service.name] = {{"command", service.command},
                              {"role", service.role},
                              {"node", service.node},
                              {"env", service.env}};
  }
  Json parts{{"services", services},
             {"run", eval && !launch.eval.empty() ? launch.eval : launch.run},
             {"process", launch.process},
             {"env", launch.env},
             {"reset", launch.shareServer ? launch.reset : ""},
             {"speculation", field(launch.definition, "speculation")}};
  parts["env"].erase("VLLM_ENGINE_READY_TIMEOUT_S");
  return parts;
}

void findDifferences(const Json& a, const Json& b, const std::string& path, Strings& found) {
  if (!a.is_object() || !b.is_object()) {
    if (canonical(a) != canonical(b)) found.push_back(path);
    return;
  }
  std::set<std::string> keys;
  for (const Json* side : {&a, &b}) {
    for (const auto& [key, value] : side->items()) keys.insert(key);
  }
  for (const auto& key : keys) {
    findDifferences(field(a, key), field(b, key), path.empty() ? key : path + "." + key, found);
  }
}

}  // namespace

Manifest launchInputs(const Catalog& catalog, const Launch& launch) {
  Manifest manifest;
  for (const auto& [path, hash] : catalog.tree().files()) {
    if (launch.inputs ? isInput(catalog, *launch.inputs, path) : isInputByDefault(path)) {
      addReached(catalog.tree(), path, manifest);
    }
  }
  return manifest;
}

bool namesAnyFile(const Catalog& catalog, const std::string& pattern) {
  return std::ranges::any_of(catalog.tree().files(),
                             [&, patterns = Strings{pattern}](const auto& file) {
                               return isInput(catalog, patterns, file.first);
                             });
}

Json pointIdentity(const Catalog& catalog, const Row& row, const Launch& launch,
                   const std::string& inputs, double acceptance, const Environment& flags) {
  Json fields = row.fields;
  fields.erase("run-eval");
  fields.erase("recipe-fingerprint");
  Manifest recipes;
  for (const auto& path : recipeFiles(row)) {
    addReached(catalog.tree(), catalog.root() + path, recipes);
  }
  const bool eval = isEval(row.fields);
  return {{"version", kIdentityVersion},
          {"kind", eval ? "eval" : "throughput"},
          {"row", fields},
          {"launch", measuringParts(launch, eval)},
          {"flags", flags},
          {"acceptance", acceptance},
          {"share-server", launch.shareServer},
          {"inputs", inputs},
          {"recipe-files", recipes}};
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

}  // namespace sweepd
