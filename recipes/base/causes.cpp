#include "recipes/base/causes.hpp"

#include <algorithm>

namespace sweepd {
namespace {

constexpr auto kCauses = std::to_array<CauseTraits>({
    {.value = Cause::GpuOutOfMemory,
     .name = "gpu-oom",
     .advice = "Use more GPUs for each worker, or lower the concurrency, the batch size or the "
               "engine's memory share.",
     .armEffect = ArmEffect::SkipsHeavier},
    {.value = Cause::KvBudget,
     .name = "kv-budget",
     .advice =
         "Lower the context length, or raise the engine's memory share or its number of GPUs.",
     .armEffect = ArmEffect::SkipsHeavier},
    {.value = Cause::HostOutOfMemory,
     .name = "host-oom",
     .advice = "Ask for more memory or /dev/shm, or offload less to the host.",
     .armEffect = ArmEffect::SkipsAll},
    {.value = Cause::BadConfig,
     .name = "bad-config",
     .advice =
         "Correct the flag, file or version that the line names. `sweepd render` shows what ran.",
     .armEffect = ArmEffect::SkipsAll},
    {.value = Cause::ModelMissing,
     .name = "model-missing",
     .advice = "Correct the model's id, or stage its weights where the pool's `models` points.",
     .armEffect = ArmEffect::SkipsAll},
    // The hub's quota is per five minutes.
    {.value = Cause::HubAccess,
     .name = "hub-access",
     .advice = "Give the cluster an HF_TOKEN that may read the model, or stage the weights.",
     .armEffect = ArmEffect::SkipsAll,
     .delaysSiblings = true,
     .backoffFactor = 60},
    {.value = Cause::ImageImport,
     .name = "image-import",
     .advice = "Check the image's name, tag and architecture, and try it with `sweepd check "
               "--probe --image`.",
     .armEffect = ArmEffect::SkipsAll},
    {.value = Cause::PortInUse,
     .name = "port-in-use",
     .advice = "End the process that holds the port, or move the pool's `ports`."},
    {.value = Cause::GpuBusy,
     .name = "gpu-busy",
     .advice = "End the process that holds the GPU, or raise the pool's `gpu-wait`."},
    {.value = Cause::GpuFault,
     .name = "gpu-fault",
     .advice = "Have the node's GPUs and driver checked, starting with nvidia-smi or amd-smi."},
    {.value = Cause::CollectiveError,
     .name = "collective-error",
     .advice =
         "Run it again with NCCL_DEBUG=INFO, and check the interfaces and devices that it names.",
     .nodeEvidence = NodeEvidence::Indirect,
     .blameIsUncertain = true,
     .retriedOnlyOnce = true},
    {.value = Cause::DiskFull,
     .name = "disk-full",
     .advice = "Free space or quota where the line says, or point the pool's `caches` elsewhere.",
     .voidsResult = true},
    // A slow file system needs its readers to finish.
    {.value = Cause::SharedStorage,
     .name = "shared-storage",
     .advice =
         "Retry when the storage is faster, stage the weights on the nodes, or set `max-loading`.",
     .retriedOnlyOnce = true,
     .delaysSiblings = true,
     .backoffFactor = 24,
     .voidsResult = true},
    {.value = Cause::ReadyTimeout,
     .name = "ready-timeout",
     .advice = "Read the log's end and what the probe got, then correct `ready.path` or raise "
               "`ready.stall`."},
    {.value = Cause::EngineCrash,
     .name = "engine-crash",
     .advice = "Look for the line in the engine's issues, and try another image.",
     .armEffect = ArmEffect::SkipsHeavierIfRepeated,
     .nodeEvidence = NodeEvidence::Always,
     .blameIsUncertain = true,
     .retriedOnlyOnce = true},
    {.value = Cause::RequestsFailed,
     .name = "requests-failed",
     .advice = "Read the server's log for why it refused, and compare the lengths with its context "
               "limit. If a figure in the result is at fault, check the client that wrote it.",
     .armEffect = ArmEffect::SkipsHeavierUntilSuccess,
     .blameIsUncertain = true,
     .retriedOnlyOnce = true,
     .voidsResult = true},
    // Slurm takes a failed node out of service by itself.
    {.value = Cause::SlurmAbort,
     .name = "slurm-abort",
     .advice =
         "Ask `sacct` why Slurm ended the job. For a time limit, raise the pool's `time-limit`.",
     .nodeEvidence = NodeEvidence::None},
    {.value = Cause::Unknown,
     .name = "unknown",
     .advice =
         "Read the log's end with `sweepd logs`. A rule under `patterns` can name this failure.",
     .nodeEvidence = NodeEvidence::Always,
     .blameIsUncertain = true,
     .retriedOnlyOnce = true},
    {.value = Cause::EvalFailed,
     .name = "eval-failed",
     .advice =
         "Compare the samples with a passing run's, and check the precision and the chat template.",
     .mayBeFlaky = false},
    {.value = Cause::KvTransfer,
     .name = "kv-transfer",
     .advice = "Check that prefill and decode agree on version, block size and layout, and that "
               "RDMA works between their nodes.",
     .armEffect = ArmEffect::SkipsHeavierUntilSuccess,
     .blameIsUncertain = true,
     .retriedOnlyOnce = true},
});

}  // namespace

std::span<const CauseTraits> namesOf(Cause /*tag*/) { return kCauses; }

const CauseTraits& traitsOf(Cause cause) {
  const auto* const row = std::ranges::find(kCauses, cause, &CauseTraits::value);
  SWEEPD_CHECK(row != kCauses.end());
  return *row;
}

}  // namespace sweepd
