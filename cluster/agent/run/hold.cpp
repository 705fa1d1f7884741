#include "cluster/agent/run/hold.hpp"

#include <fmt/format.h>

#include <thread>

#include "cluster/agent/decide/worker_command.hpp"
#include "cluster/agent/node/gpu_tool.hpp"
#include "cluster/process/clock.hpp"
#include "cluster/process/environment.hpp"
#include "cluster/process/family.hpp"

namespace sweepd::agent {
namespace {

constexpr auto kOrderFile = "/.sweepd-shell.json";

std::string lineToEnter(const Spec& spec, const Allocation& allocation, PlacedOrder placed,
                        bool hasTerminal) {
  append(placed.stepArguments, backendNamed(spec.backend.text).argumentsToJoinOwnJob(hasTerminal));
  Strings command{"env"};
  for (const auto& [name, value] : variablesForRuntime(placed.order))
    command.push_back(fmt::format("{}={}", name, value));
  const Strings task{"shell", placed.order.directory + kOrderFile};
  append(command, workerCommand(spec, allocation, placed, ownExecutable(), vendorOfTool(), task));
  for (auto& word : command) word = shellQuote(word);
  return "exec " + join(command, " ") + R"( "$@")";
}

}  // namespace

void offerShell(const AttemptFolder& folder, const Spec& spec, Allocation allocation,
                PlacedOrder failed) {
  // The teardown has deleted it.
  allocation.scratch.clear();
  if (failed.program) failed.program->mpiTasks = 0;
  failed.order.secrets.clear();
  writeAtomically(allocation.workspace + kOrderFile, wire::toLine(failed.order));
  writeAtomically(folder.shellScript(), fmt::format("#!/bin/sh\n[ -t 0 ] && {}\n{}\n",
                                                    lineToEnter(spec, allocation, failed, true),
                                                    lineToEnter(spec, allocation, failed, false)));
}

void holdAllocation(const AttemptFolder& folder, Journal& journal, Duration length) {
  say("the allocation is kept for " + describeDuration(length) + "; `sweepd shell` enters it");
  const SteadyTime endsAt = steadyClock() + length;
  while (steadyClock() < endsAt && !stopRequested() && !journal.isRevoked())
    std::this_thread::sleep_for(100ms);
  std::error_code ignored;
  fs::remove(folder.shellScript(), ignored);
}

}  // namespace sweepd::agent
