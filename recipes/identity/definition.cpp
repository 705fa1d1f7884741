#include "recipes/identity/definition.hpp"

#include <algorithm>

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

constexpr std::string_view kNameCharacters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

/// Each variable becomes its value, or `*` where only the shell could tell.
std::string withValues(std::string_view command, const Environment& variables) {
  std::string text;
  for (size_t dollar = command.find('$'); dollar != std::string::npos; dollar = command.find('$')) {
    text += command.substr(0, dollar);
    command.remove_prefix(dollar + 1);
    const bool isBraced = command.starts_with('{');
    const size_t end = std::min(
        command.size(), isBraced ? command.find('}') : command.find_first_not_of(kNameCharacters));
    const std::string name(isBraced ? command.substr(1, end - 1) : command.substr(0, end));
    text += variables.contains(name) ? variables.at(name) : "*";
    // A default value may be a path too.
    if (const size_t fallback = name.find(":-"); fallback != std::string::npos)
      text += " " + name.substr(fallback + 2);
    command.remove_prefix(std::min(command.size(), isBraced ? end + 1 : end));
  }
  return text += command;
}

Strings pathsIn(std::string text) {
  std::erase_if(text, [](char c) { return c == '"' || c == '\''; });
  std::ranges::replace_if(
      text, [](char c) { return contains(std::string_view(";&|<>()=,:`[]\\"), c); }, ' ');
  Strings paths;
  for (std::string word : words(text)) {
    while (word.starts_with("./") || word.starts_with("*/")) word.erase(0, 2);
    const bool couldBeAnyFile = word.starts_with('*') || word.ends_with('*');
    if (!couldBeAnyFile) paths.push_back(word);
    // A container has the project in some folder at its top.
    if (word.starts_with('/') && !couldBeAnyFile)
      paths.push_back(word.substr(word.find('/', 1) + 1));
  }
  return paths;
}

/// InferenceX's launchers and the preset `inferencex-script` compute these names.
Strings scriptsOf(const Row& row) {
  const auto before = [](const std::string& text, char end) {
    return text.substr(0, text.find(end));
  };
  const std::string sku = before(replaceAll(row.runner(), "cluster:", ""), '-');
  const std::string stem =
      fmt::format("benchmarks/*/{}_{}_{}", before(row.text("exp-name"), '_'), row.precision(), sku);
  const std::string end = row.specDecoding() == "mtp" && !row.isMultinode() ? "_mtp.sh" : ".sh";
  return {stem + end, stem + "_" + row.framework() + end};
}

}  // namespace

Definition::Definition(const Launch& launch, const Row& row, const Environment& variables)
    : patterns_(scriptsOf(row)) {
  const auto addNamedIn = [this](const std::string& command, const Environment& known) {
    append(patterns_, pathsIn(withValues(command, known)));
  };
  Environment ofLaunch = variables;
  overlay(ofLaunch, launch.env);
  for (const std::string& command : {launch.commandFor(row.kind()), launch.process, launch.reset})
    addNamedIn(command, ofLaunch);
  for (const auto& service : launch.services) {
    Environment ofService = ofLaunch;
    overlay(ofService, service.env);
    addNamedIn(service.command, ofService);
  }
}

bool Definition::includes(const std::string& path) const {
  return std::ranges::any_of(patterns_,
                             [&](const std::string& pattern) { return globMatch(pattern, path); });
}

}  // namespace sweepd
