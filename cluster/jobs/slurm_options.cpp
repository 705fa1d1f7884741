#include "cluster/jobs/slurm_options.hpp"

#include <array>

namespace sweepd::slurm {
namespace {

bool isRequestFor(const std::string& argument, Resource resource) {
  const std::string name = argument.substr(0, argument.find('='));
  if (resource == Resource::Memory) {
    return contains(std::array{"--mem", "--mem-per-cpu", "--mem-per-gpu"}, name);
  }
  return name.starts_with("-c") || name == "--cpus-per-task" || name == "--cpus-per-gpu";
}

Strings withoutOptions(const Strings& arguments, const auto& isDropped) {
  Strings kept;
  bool drops = false;
  for (const auto& argument : arguments) {
    // A value may be a word of its own.
    if (argument.starts_with('-')) drops = isDropped(argument);
    if (!drops) kept.push_back(argument);
  }
  return kept;
}

}  // namespace

bool asksFor(const Strings& arguments, Resource resource) {
  return std::ranges::any_of(
      arguments, [&](const std::string& argument) { return isRequestFor(argument, resource); });
}

Strings withoutRequestsFor(const Strings& arguments, Resource resource) {
  return withoutOptions(arguments,
                        [&](const std::string& option) { return isRequestFor(option, resource); });
}

Strings argumentsForSrun(const Strings& ofSbatch) {
  static const Strings onlyOfSbatch = words(
      "--requeue --no-requeue --array -a --batch --parsable --wait -W --ignore-pbs "
      "--kill-on-invalid-dep --get-user-env --export-file --output -o --error -e");
  return withoutOptions(ofSbatch, [](const std::string& option) {
    return contains(onlyOfSbatch, option.substr(0, option.find('=')));
  });
}

Strings overlayArguments(Strings weaker, const Strings& stronger) {
  for (const Resource resource : {Resource::Cpus, Resource::Memory}) {
    if (asksFor(stronger, resource)) weaker = withoutRequestsFor(weaker, resource);
  }
  append(weaker, stronger);
  return weaker;
}

void dropFromExcluded(Strings& arguments, const std::set<std::string>& nodes) {
  const std::string option = "--exclude=";
  for (auto& argument : arguments) {
    if (!argument.starts_with(option)) continue;
    Strings excluded = split(argument.substr(option.size()), ',');
    std::erase_if(excluded, [&](const std::string& node) { return nodes.contains(node); });
    argument = option + join(excluded, ",");
  }
  std::erase(arguments, option);
}

}  // namespace sweepd::slurm
