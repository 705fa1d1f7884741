#include "cluster/agent/decide/worker_command.hpp"

#include <fmt/format.h>
#include "cluster/process/environment.hpp"

namespace sweepd::agent {
namespace {

constexpr auto kAgentInContainer = "/.sweepd-agent";

std::string containerMounts(const ContainerSpec& container, const Allocation& allocation,
                            const std::string& agent, const Node& node) {
  Strings mounts{fmt::format("{}:{}", allocation.workspace, container.workspace),
                 fmt::format("{}:{}:ro", agent, kAgentInContainer)};
  for (const auto& [path, source] : allocation.folders) {
    const char* access = path == recipe_paths::kModel ? ":ro" : "";
    if (path != container.workspace) mounts.push_back(fmt::format("{}:{}{}", source, path, access));
  }
  if (!allocation.scratch.empty()) mounts.push_back(fmt::format("{0}:{0}", allocation.scratch));
  append(mounts, container.mounts);
  if (node.modelPath) mounts.push_back(fmt::format("{0}:{0}:ro", folderOfModel(*node.modelPath)));
  return join(mounts, ",");
}

Strings pyxisArguments(const ContainerSpec& container, const std::string& mounts) {
  return {"--container-image=" + container.image,
          "--container-mounts=" + mounts,
          "--container-workdir=" + container.workspace,
          "--no-container-mount-home",
          "--no-container-entrypoint",
          "--container-remap-root",
          "--container-writable"};
}

Strings apptainerCommand(const ContainerSpec& container, const std::string& mounts,
                         std::optional<GpuVendor> vendor) {
  Strings command{"apptainer", "--quiet", "exec", "--no-eval", "--no-home"};
  append(command, {"--bind", mounts, "--pwd", container.workspace});
  if (vendor) command.emplace_back(vendor == GpuVendor::Nvidia ? "--nv" : "--rocm");
  command.push_back(container.image);
  return command;
}

/// Empty where the agent can start the worker itself.
Strings stepPrefix(const Spec& spec, const Allocation& allocation, const PlacedOrder& placed,
                   bool usesPyxis) {
  const Backend& backend = backendNamed(spec.backend.text);
  const Program program = placed.program.value_or(Program{});
  Strings prefix;
  if (program.mpiTasks > 0) {
    Strings nodes;
    for (const int64_t node : program.nodes) nodes.push_back(allocation.nodes[node].name);
    prefix = backend.mpiPrefixFor(nodes, program.mpiTasks);
  } else if (placed.node != 0 || usesPyxis || !placed.stepArguments.empty()) {
    prefix = backend.commandPrefixFor(allocation.nodes[placed.node].name);
  }
  if (!prefix.empty()) append(prefix, placed.stepArguments);
  return prefix;
}

}  // namespace

Folders foldersOfRecipe(const RecipeSpec& recipe, const fs::path& workspace) {
  return {{recipe_paths::kWorkspace, workspace},
          {recipe_paths::kLogs, workspace / recipe_paths::kLogsInWorkspace},
          {recipe_paths::kConfigs, workspace / ".sweepd/configs"},
          {recipe_paths::kWheels, recipe.wheelCache}};
}

std::string folderOfModel(const std::string& path) {
  const fs::path parent = fs::path(path).parent_path();
  return parent.filename() == "snapshots" ? parent.parent_path().string() : path;
}

Environment variablesForRuntime(const WorkOrder& order) {
  Environment variables = withoutCredentials(order.env);
  std::erase_if(variables, [](const auto& variable) {
    const std::string& name = variable.first;
    return !name.starts_with("NVIDIA_") && !name.starts_with("MELLANOX_") &&
           !name.starts_with("ENROOT_");
  });
  return variables;
}

// The environment and the secrets reach the worker on its input, so neither the image's variables
// nor `ps` get at them.
Strings workerCommand(const Spec& spec, const Allocation& allocation, const PlacedOrder& placed,
                      const std::string& agent, std::optional<GpuVendor> vendor,
                      const Strings& task) {
  const bool inContainer = placed.order.inContainer;
  const bool usesPyxis = inContainer && spec.container.runtime == ContainerRuntime::Pyxis;
  Strings command = stepPrefix(spec, allocation, placed, usesPyxis);
  if (inContainer) {
    ContainerSpec container = spec.container;
    if (placed.program && !placed.program->image.empty()) container.image = placed.program->image;
    const std::string mounts =
        containerMounts(container, allocation, agent, allocation.nodes[placed.node]);
    append(command, usesPyxis ? pyxisArguments(container, mounts)
                              : apptainerCommand(container, mounts, vendor));
  }
  command.emplace_back(inContainer ? kAgentInContainer : agent);
  append(command, task);
  return command;
}

}  // namespace sweepd::agent
