#include "cluster/agent/decide/orders.hpp"

#include <fmt/format.h>

#include <numeric>

#include "cluster/agent/decide/wiring.hpp"

namespace sweepd::agent {
namespace {

constexpr auto kAgentInContainer = "/.sweepd-agent";

std::string containerMounts(const ContainerSpec& container, const std::string& workspace,
                            const std::string& agent, const Node& node) {
  Strings mounts{fmt::format("{}:{}", workspace, container.workspace),
                 fmt::format("{}:{}:ro", agent, kAgentInContainer)};
  append(mounts, container.mounts);
  if (node.modelPath) mounts.push_back(fmt::format("{0}:{0}:ro", *node.modelPath));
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

WorkerKind kindOf(const Spec& spec, StepPart part) {
  if (part != StepPart::Client) return WorkerKind::Client;
  if (spec.submitsJobs) return WorkerKind::Launcher;
  return spec.scriptReady.wanted ? WorkerKind::Script : WorkerKind::Client;
}

const std::string& commandOf(const Spec& spec, const StepSpec& step, StepPart part) {
  if (part == StepPart::Reset) return spec.reset;
  return part == StepPart::Client ? step.command : step.process;
}

}  // namespace

Environment Orders::serviceAddresses() const {
  std::vector<StartedProcess> started;
  for (size_t i = 0; i < services_.size(); ++i) {
    if (services_[i] == nullptr) continue;
    const ProcessSpec& process = spec_.processes[i];
    started.push_back(
        {&process, allocation_.nodes[process.node].address, services_[i]->report.ports});
  }
  return endpointVariables(started);
}

WorkOrder Orders::commonPart(size_t node, Place place) const {
  const Node& where = allocation_.nodes[node];
  const bool inContainer = place == Place::Container && spec_.container.runtime;
  WorkOrder order{.directory = inContainer ? spec_.container.workspace : allocation_.workspace,
                  .inContainer = inContainer,
                  .env = spec_.env,
                  .secrets = allocation_.secrets,
                  .gpus = std::vector<int64_t>(spec_.gpusPerNode),
                  .devices = where.devices,
                  .checks = spec_.checks,
                  .patterns = spec_.patterns};
  std::iota(order.gpus.begin(), order.gpus.end(), 0);

  // A launcher mounts the workspace in a container of its own.
  const std::string workspaceInside =
      spec_.submitsJobs ? spec_.container.workspace : order.directory;
  order.env.emplace("GITHUB_WORKSPACE", order.directory);
  order.env.emplace("NODE_ADDR", where.address);
  order.env.emplace("HOST", "127.0.0.1");
  order.env.emplace("INFMAX_CONTAINER_WORKSPACE", workspaceInside);
  order.env.emplace("RESULT_DIR", workspaceInside + "/results");
  if (where.modelPath) order.env.emplace("MODEL_PATH", *where.modelPath);
  overlay(order.env, serviceAddresses());
  return order;
}

PlacedOrder Orders::forNodeCheck(size_t node) const {
  WorkOrder order = commonPart(node, Place::Host);
  order.kind = WorkerKind::NodeCheck;
  order.name = "check";
  return {order, node};
}

PlacedOrder Orders::forService(const ServiceStart& start) const {
  const ProcessSpec& process = spec_.processes[start.service];
  const ProcessSpec& leader = spec_.processes[start.service - process.rank];
  const auto node = static_cast<size_t>(process.node);
  WorkOrder order = commonPart(node, Place::Container);
  order.kind = WorkerKind::Service;
  order.name = process.name;
  order.command = process.command;
  overlay(order.env, process.env);
  order.env["LEADER_ADDR"] = allocation_.nodes[leader.node].address;
  for (const auto& [name, port] : start.leaderPorts) {
    order.env["LEADER_" + name] = std::to_string(port);
  }
  if (!process.gpus.empty()) order.gpus = process.gpus;
  order.portRange = {spec_.firstPort, spec_.lastPort};
  order.extraPorts = process.ports;
  order.isLeader = process.rank == 0;
  order.ready = process.ready;
  return {order, node};
}

PlacedOrder Orders::forCommand(const StepSpec& step, const Measurement::Plan& plan) const {
  const bool onlyReadsFiles = plan.part == StepPart::Process;
  const size_t node = plan.front && !onlyReadsFiles ? spec_.processes[*plan.front].node : 0;
  WorkOrder order = commonPart(node, onlyReadsFiles ? Place::Host : Place::Container);
  order.kind = plan.kind;
  order.name = nameOf(plan.part);
  order.command = commandOf(spec_, step, plan.part);
  order.ready = plan.ready;
  overlay(order.env, step.env);
  if (plan.front) {
    for (const auto& [name, port] : services_[*plan.front]->report.ports) {
      order.env[name] = std::to_string(port);
    }
  } else if (plan.kind != WorkerKind::Launcher) {
    order.portRange = {spec_.firstPort, spec_.lastPort};
  }
  return {order, node};
}

Measurement::Plan planCommand(const Spec& spec, const StepSpec& step, StepPart part,
                              int64_t confirmation) {
  const WorkerKind kind = kindOf(spec, part);
  const ReadySpec ofServices{.stall = commonDeadlines(spec.processes).stall};
  return {
      .part = part,
      .kind = kind,
      .eval = step.eval,
      .ready = kind == WorkerKind::Client ? ofServices : spec.scriptReady,
      .front = spec.processes.empty() ? std::nullopt : std::optional(frontProcess(spec.processes)),
      .confirmation = confirmation};
}

// The environment and the secrets reach the worker on its input, so neither the image's variables
// nor `ps` get at them.
Strings workerCommand(const Spec& spec, const Allocation& allocation, const PlacedOrder& placed,
                      const std::string& agent, std::optional<GpuVendor> vendor) {
  const Node& node = allocation.nodes[placed.node];
  const bool inContainer = placed.order.inContainer;
  const bool usesPyxis = inContainer && spec.container.runtime == ContainerRuntime::Pyxis;
  const bool isOtherNode = placed.node != 0;

  Strings command;
  if (isOtherNode || usesPyxis) {
    command = backendNamed(spec.backend.text).commandPrefixFor(node.name);
  }
  if (inContainer) {
    const std::string mounts = containerMounts(spec.container, allocation.workspace, agent, node);
    append(command, usesPyxis ? pyxisArguments(spec.container, mounts)
                              : apptainerCommand(spec.container, mounts, vendor));
  }
  append(command, {inContainer ? kAgentInContainer : agent, "worker"});
  return command;
}

}  // namespace sweepd::agent
