#include "cluster/agent/decide/orders.hpp"

#include <fmt/format.h>

#include <numeric>

#include "cluster/agent/decide/wiring.hpp"
#include "cluster/process/files.hpp"

namespace sweepd::agent {
namespace {

int64_t shareOfLog(const Spec& spec) {
  constexpr int64_t kWholeLog = 128 * kMebibyte;
  constexpr int64_t kLeastShare = 2 * kMebibyte;
  const int64_t commands = std::ssize(spec.processes) + std::ssize(spec.steps);
  return std::max(kLeastShare, kWholeLog / std::max<int64_t>(2, commands));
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
    const ProcessSpec& process = spec_.processes[i];
    if (services_[i] == nullptr || process.program) continue;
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
                  .patterns = spec_.patterns,
                  .logBytes = shareOfLog(spec_)};
  std::iota(order.gpus.begin(), order.gpus.end(), 0);

  // A launcher mounts the workspace in a container of its own.
  const std::string workspaceInside =
      spec_.submitsJobs ? spec_.container.workspace : order.directory;
  order.env.emplace("GITHUB_WORKSPACE", order.directory);
  order.env.emplace("NODE_ADDR", where.address);
  order.env.emplace("HOST", "127.0.0.1");
  order.env.emplace("INFMAX_CONTAINER_WORKSPACE", workspaceInside);
  order.env.emplace("RESULT_DIR", workspaceInside + "/results");
  if (spec_.submitsJobs) order.env.emplace("INFMAX_WORKSPACE", order.directory);
  if (where.modelPath) order.env.emplace("MODEL_PATH", *where.modelPath);
  overlay(order.env, serviceAddresses());
  return order;
}

PlacedOrder Orders::placeCommand(size_t node, Place place) const {
  return {.order = commonPart(node, place),
          .node = node,
          .stepArguments = place == Place::Container ? spec_.stepArguments : Strings{}};
}

PlacedOrder Orders::forSurvey(size_t node, Place place) const {
  PlacedOrder placed = placeCommand(node, place);
  WorkOrder& order = placed.order;
  order.kind = WorkerKind::Surveyor;
  order.name = place == Place::Host ? "probe" : "probe in the container";
  order.survey = spec_.survey;
  order.keeper.address = allocation_.nodes[node].address;
  if (place == Place::Host) order.portRange = {spec_.firstPort, spec_.lastPort};
  return placed;
}

PlacedOrder Orders::forNodeCheck(size_t node) const {
  WorkOrder order = commonPart(node, Place::Host);
  order.kind = WorkerKind::NodeCheck;
  order.name = "check";
  if (node != 0) order.checks.resultsPython.clear();
  return {order, node};
}

PlacedOrder Orders::forMeter(size_t node, const std::vector<int64_t>& gpus) const {
  WorkOrder order = commonPart(node, Place::Host);
  order.kind = WorkerKind::Meter;
  order.name = "meter";
  order.gpus = gpus;
  return {order, node};
}

PlacedOrder Orders::forKeeper(size_t node) const {
  SWEEPD_CHECK(spec_.recipe.has_value());
  const RecipeSpec& recipe = *spec_.recipe;
  WorkOrder order = commonPart(node, Place::Host);
  order.kind = WorkerKind::Keeper;
  order.name = "keeper";
  order.keeper = {.token = spec_.token,
                  .scratch = allocation_.scratch,
                  .address = allocation_.nodes[node].address,
                  .networkInterface = recipe.networkInterface,
                  .samplesPower = std::ranges::count(recipe.powered, node, &PoweredGpus::node) > 0};
  return {order, node};
}

PlacedOrder Orders::forProgram(const Program& program) const {
  const auto node = static_cast<size_t>(program.nodes.front());
  PlacedOrder placed = placeCommand(node, program.runsOnHost ? Place::Host : Place::Container);
  WorkOrder& order = placed.order;
  const auto port = parseInteger(program.port);
  order.env["SWEEPD_SCRATCH"] = allocation_.scratch;
  order.program = {.arguments = program.argv,
                   .unset = program.unset,
                   .port = port ? std::optional(static_cast<int>(*port)) : std::nullopt,
                   .isMpiTask = program.mpiTasks > 0,
                   .folders = order.inContainer ? Folders{} : allocation_.folders,
                   .scratch = allocation_.scratch,
                   .runsOnHost = program.runsOnHost};
  placed.program = program;
  if (program.mpiTasks > 0) {
    std::erase_if(placed.stepArguments,
                  [](const std::string& any) { return any.starts_with("--mpi="); });
  }
  append(placed.stepArguments, program.srunArguments);
  return placed;
}

PlacedOrder Orders::forService(const ServiceStart& start) const {
  const ProcessSpec& process = spec_.processes[start.service];
  const auto node = static_cast<size_t>(process.node);
  PlacedOrder placed =
      process.program ? forProgram(*process.program) : placeCommand(node, Place::Container);
  WorkOrder& order = placed.order;
  order.kind = WorkerKind::Service;
  order.name = process.name;
  order.command = process.command;
  order.ready = process.ready;
  overlay(order.env, process.env);
  const bool picksOwnGpus = process.program && process.program->picksOwnGpus;
  if (!process.gpus.empty() && !picksOwnGpus) order.gpus = process.gpus;
  if (process.program) {
    // The recipe counts from 0, and the job's GPUs may not. The worker names them.
    order.env.erase("CUDA_VISIBLE_DEVICES");
    return placed;
  }

  const ProcessSpec& leader = spec_.processes[start.service - process.rank];
  order.env["LEADER_ADDR"] = allocation_.nodes[leader.node].address;
  for (const auto& [name, port] : start.leaderPorts) {
    order.env["LEADER_" + name] = std::to_string(port);
  }
  order.portRange = {spec_.firstPort, spec_.lastPort};
  order.extraPorts = process.ports;
  order.portSpans = process.portSpans;
  append(placed.stepArguments, process.stepArguments);
  order.isLeader = process.rank == 0;
  return placed;
}

PlacedOrder Orders::forCommand(const StepSpec& step, const Measurement::Plan& plan) const {
  const bool onlyReadsFiles = plan.part == StepPart::Process;
  const size_t node = plan.front && !onlyReadsFiles ? spec_.processes[*plan.front].node : 0;
  const bool runsProgram = step.program && plan.part == StepPart::Client;
  PlacedOrder placed = runsProgram
                           ? forProgram(*step.program)
                           : placeCommand(node, onlyReadsFiles ? Place::Host : Place::Container);
  WorkOrder& order = placed.order;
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
  return placed;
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

}  // namespace sweepd::agent
