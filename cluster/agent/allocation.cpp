#include "cluster/agent/allocation.hpp"

#include <unistd.h>

#include <sstream>

namespace sweepd {
namespace {

constexpr auto kAgentInContainer = "/.sweepd-agent";

std::string hostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace

std::vector<Node> allocatedNodes(const Spec& spec) {
  Environment env = currentEnvironment();
  const std::string own = spec.underSlurm ? env["SLURMD_NODENAME"] : hostName();
  if (!spec.underSlurm || spec.nodes == 1) return std::vector<Node>(spec.nodes, {own, "127.0.0.1"});
  // A node's name need not resolve; its NodeAddr does.
  const Finished listing =
      runCommand({{"scontrol", "--oneliner", "show", "node", env["SLURM_JOB_NODELIST"]}}, 120'000);
  std::vector<Node> nodes;
  std::istringstream words(listing.output);
  for (std::string word; words >> word;) {
    if (word.starts_with("NodeName=")) nodes.push_back({word.substr(9), word.substr(9)});
    if (word.starts_with("NodeAddr=") && !nodes.empty()) nodes.back().address = word.substr(9);
  }
  if (std::ssize(nodes) < spec.nodes) {
    throw std::runtime_error("scontrol cannot list the job's nodes: " + listing.complaint());
  }
  std::ranges::stable_partition(nodes, [&](const Node& node) { return node.name == own; });
  return nodes;
}

Strings workerCommand(const Spec& spec, const std::string& agent, const std::string& workspace,
                      const Node& node, bool ownNode, bool onHost) {
  const std::string container = onHost ? "" : spec.container.kind;
  Strings command;
  const auto add = [&command](const Strings& more) {
    command.insert(command.end(), more.begin(), more.end());
  };
  if (spec.underSlurm && (!ownNode || container == "pyxis")) {
    add({"srun", "--overlap", "--nodes=1", "--ntasks=1", "--nodelist=" + node.name,
         "--cpu-bind=none", "--export=ALL", "--quiet"});
  }
  std::string mounts =
      workspace + ":" + spec.container.workspace + "," + agent + ":" + kAgentInContainer + ":ro";
  for (const auto& mount : spec.container.mounts) mounts += "," + mount;
  if (!node.modelPath.empty()) mounts += "," + node.modelPath + ":" + node.modelPath + ":ro";
  // The environment and the secrets reach the worker on its input, so neither the image's variables
  // nor `ps` get at them.
  if (container == "pyxis") {
    add({"--container-image=" + spec.container.image, "--container-mounts=" + mounts,
         "--container-workdir=" + spec.container.workspace, "--no-container-mount-home",
         "--no-container-entrypoint", "--container-remap-root", "--container-writable"});
  } else if (container == "apptainer") {
    add({"apptainer", "--quiet", "exec", "--no-eval", "--no-home", "--bind", mounts, "--pwd",
         spec.container.workspace});
    if (isOnPath("nvidia-smi") || isOnPath("amd-smi")) {
      add({isOnPath("nvidia-smi") ? "--nv" : "--rocm"});
    }
    add({spec.container.image});
  }
  add({container.empty() ? agent : kAgentInContainer, "worker"});
  return command;
}

WorkerHandle::WorkerHandle(const Strings& command, const WorkOrder& order, std::string node)
    : name_(order.name), node_(std::move(node)) {
  Pipe in = Pipe::open();
  Pipe out = Pipe::open();
  spawn({command}, in.read.get(), out.write.get(), STDERR_FILENO);
  in.read.close();
  orders_ = std::move(in.write);
  reports_ = std::move(out.read);
  setNonBlocking(reports_.get());
  writeAll(orders_.get(), toWire(order));
}

void WorkerHandle::read() {
  if (reports_.valid() && !drain(reports_.get(), unread_)) reports_.close();
  for (size_t end = 0; (end = unread_.find('\n')) != std::string::npos; unread_.erase(0, end + 1)) {
    // A container's start-up may print lines of its own.
    if (auto report = fromWire<WorkReport>(std::string_view(unread_).substr(0, end))) {
      report_ = std::move(*report);
    }
  }
}

void WorkerHandle::signal(const WorkSignal& signal) {
  writeAll(orders_.get(), toWire(signal));
  if (signal.stop) orders_.close();
}

}  // namespace sweepd
