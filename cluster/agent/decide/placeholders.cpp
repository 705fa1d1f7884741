#include "cluster/agent/decide/placeholders.hpp"

#include <fmt/format.h>
#include "cluster/agent/decide/worker_command.hpp"

namespace sweepd::agent {
namespace {

class Resolver {
 public:
  explicit Resolver(const JobFacts& facts)
      : token_(facts.token),
        model_(facts.model),
        values_{{placeholders::kLogs, recipe_paths::kLogs},
                {placeholders::kScratch, facts.scratch},
                {placeholders::kModelName, facts.modelName}} {
    for (const auto& [name, port] : facts.ports) {
      values_[placeholders::port(name)] = std::to_string(port);
    }
    for (int64_t node = 0; node < std::ssize(facts.hosts); ++node) {
      values_[placeholders::host(node)] = facts.hosts[node];
      values_[placeholders::ip(node)] = facts.ips[node];
    }
  }

  /// Text in angle brackets that is no placeholder, such as a chat template's, stays.
  void resolve(std::string& text) const {
    if (text == recipe_paths::kModel) {
      text = model_;
      return;
    }
    for (size_t at = text.find('<'); at != std::string::npos; at = text.find('<', at + 1)) {
      const size_t end = text.find('>', at);
      if (end == std::string::npos) return;
      const auto value = values_.find(text.substr(at, end + 1 - at));
      if (value != values_.end()) text.replace(at, value->first.size(), value->second);
    }
  }

  void resolve(const std::string& owner, std::string& command, Program& program, Environment& env) {
    values_[placeholders::kRandom] =
        fmt::format("{:016x}", std::hash<std::string>()(token_ + owner));
    resolve(command);
    resolve(program.port);
    for (auto& argument : program.argv) resolve(argument);
    for (auto& [name, value] : env) resolve(value);
  }

 private:
  std::string token_;
  std::string model_;
  std::map<std::string, std::string> values_;
};

}  // namespace

std::optional<std::string> commonModelCopy(const Allocation& allocation) {
  const auto& first = allocation.nodes.front().modelPath;
  const bool isOnAll = std::ranges::all_of(
      allocation.nodes, [&](const Node& node) { return node.modelPath == first; });
  return isOnAll ? first : std::nullopt;
}

JobFacts withAllocation(JobFacts facts, const RecipeSpec& recipe, const Allocation& allocation) {
  for (const auto& node : allocation.nodes) facts.hosts.push_back(node.address);
  facts.scratch = allocation.scratch;
  const auto copy = commonModelCopy(allocation);
  facts.model = copy.value_or(recipe.modelId);
  facts.modelName = fs::path(facts.model).filename();
  const bool standsAlone = copy && folderOfModel(*copy) == *copy;
  if (standsAlone) facts.model = recipe_paths::kModel;
  return facts;
}

void resolvePlaceholders(Spec& spec, const JobFacts& facts) {
  Resolver resolver(facts);
  for (auto& [path, text] : spec.files) resolver.resolve(text);
  for (auto& process : spec.processes) {
    if (process.program) {
      resolver.resolve(process.name, process.command, *process.program, process.env);
    }
    if (process.ready.completionModel) resolver.resolve(*process.ready.completionModel);
  }
  for (auto& step : spec.steps) {
    if (step.program) resolver.resolve("client", step.command, *step.program, step.env);
  }
}

}  // namespace sweepd::agent
