#include "recipes/base/causes.hpp"

#include <algorithm>

namespace sweepd {
namespace {

constexpr auto kCauses = std::to_array<CauseTraits>({
    {.value = Cause::GpuOutOfMemory, .name = "gpu-oom", .armEffect = ArmEffect::SkipsHeavier},
    {.value = Cause::KvBudget, .name = "kv-budget", .armEffect = ArmEffect::SkipsHeavier},
    {.value = Cause::HostOutOfMemory, .name = "host-oom", .armEffect = ArmEffect::SkipsAll},
    {.value = Cause::BadConfig, .name = "bad-config", .armEffect = ArmEffect::SkipsAll},
    {.value = Cause::ModelMissing, .name = "model-missing", .armEffect = ArmEffect::SkipsAll},
    // The hub's quota is per five minutes.
    {.value = Cause::HubAccess,
     .name = "hub-access",
     .armEffect = ArmEffect::SkipsAll,
     .delaysSiblings = true,
     .backoffFactor = 60},
    {.value = Cause::ImageImport,
     .name = "image-import",
     .armEffect = ArmEffect::SkipsAll,
     .nodeEvidence = NodeEvidence::Conclusive},
    {.value = Cause::PortInUse, .name = "port-in-use"},
    {.value = Cause::GpuBusy, .name = "gpu-busy"},
    {.value = Cause::GpuFault, .name = "gpu-fault", .nodeEvidence = NodeEvidence::Conclusive},
    {.value = Cause::CollectiveError,
     .name = "collective-error",
     .nodeEvidence = NodeEvidence::Indirect,
     .blameIsUncertain = true,
     .retriedOnlyOnce = true},
    {.value = Cause::DiskFull,
     .name = "disk-full",
     .nodeEvidence = NodeEvidence::Conclusive,
     .voidsResult = true},
    // A slow file system needs its readers to finish.
    {.value = Cause::SharedStorage,
     .name = "shared-storage",
     .retriedOnlyOnce = true,
     .delaysSiblings = true,
     .backoffFactor = 24,
     .voidsResult = true},
    {.value = Cause::ReadyTimeout, .name = "ready-timeout"},
    {.value = Cause::EngineCrash,
     .name = "engine-crash",
     .armEffect = ArmEffect::SkipsHeavierIfRepeated,
     .nodeEvidence = NodeEvidence::Always,
     .blameIsUncertain = true,
     .retriedOnlyOnce = true},
    {.value = Cause::RequestsFailed,
     .name = "requests-failed",
     .armEffect = ArmEffect::SkipsHeavierUntilSuccess,
     .blameIsUncertain = true,
     .retriedOnlyOnce = true,
     .voidsResult = true},
    // Slurm takes a failed node out of service by itself.
    {.value = Cause::SlurmAbort, .name = "slurm-abort", .nodeEvidence = NodeEvidence::None},
    {.value = Cause::Unknown,
     .name = "unknown",
     .nodeEvidence = NodeEvidence::Always,
     .blameIsUncertain = true,
     .retriedOnlyOnce = true},
    {.value = Cause::EvalFailed, .name = "eval-failed", .mayBeFlaky = false},
});

}  // namespace

std::span<const CauseTraits> namesOf(Cause /*tag*/) { return kCauses; }

const CauseTraits& traitsOf(Cause cause) {
  const auto* const row = std::ranges::find(kCauses, cause, &CauseTraits::value);
  SWEEPD_CHECK(row != kCauses.end());
  return *row;
}

}  // namespace sweepd
