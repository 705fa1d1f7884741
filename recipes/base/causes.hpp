#pragma once

#include <span>

#include "recipes/base/names.hpp"

namespace sweepd {

enum class Blame { Recipe, Node, Transient };

constexpr auto namesOf(Blame /*tag*/) {
  return std::to_array<Named<Blame>>(
      {{Blame::Recipe, "recipe"}, {Blame::Node, "node"}, {Blame::Transient, "transient"}});
}

/// Why an attempt failed. Each has a row in the table of causes.cpp.
enum class Cause {
  GpuOutOfMemory,
  KvBudget,
  HostOutOfMemory,
  BadConfig,
  ModelMissing,
  HubAccess,
  ImageImport,
  PortInUse,
  GpuBusy,
  GpuFault,
  CollectiveError,
  DiskFull,
  SharedStorage,
  ReadyTimeout,
  EngineCrash,
  RequestsFailed,
  SlurmAbort,
  Unknown,
  EvalFailed,
  KvTransfer,
};

/// Which siblings are skipped when a point fails of a cause by its recipe's fault.
enum class ArmEffect {
  None,
  SkipsAll,
  /// Those of at least its concurrency, which need at least as much memory.
  SkipsHeavier,
  /// Those of at least its concurrency, unless some point of the arm has succeeded.
  SkipsHeavierUntilSuccess,
  /// Those of at least its concurrency, once two points have failed of it.
  SkipsHeavierIfRepeated,
};

/// What a failure of a cause says of its node.
enum class NodeEvidence {
  /// Nothing that sweepd must act on.
  None,
  /// It counts against the node when the node is blamed.
  IfBlamed,
  /// It counts against the node whoever is blamed.
  Always,
  /// It counts against the node whoever is blamed, but of several nodes the one that reports it is
  /// often the victim.
  Indirect,
};

/// What shows a node to be at fault, beyond a line in a log.
enum class NodeProof {
  /// The node is only a suspect.
  None,
  FailedCheck,
  /// An error that no software can cause.
  Hardware,
  SucceededElsewhere,
  /// The point failed alike on another node, so the suspicion is over.
  Cleared,
};

constexpr auto namesOf(NodeProof /*tag*/) {
  using enum NodeProof;
  return std::to_array<Named<NodeProof>>({{None, "suspect"},
                                          {FailedCheck, "failed-check"},
                                          {Hardware, "hardware-error"},
                                          {SucceededElsewhere, "succeeded-elsewhere"},
                                          {Cleared, "cleared"}});
}

/// The rules of one cause.
struct CauseTraits {
  Cause value;
  std::string_view name;
  /// What to try next.
  std::string_view advice;
  ArmEffect armEffect = ArmEffect::None;
  NodeEvidence nodeEvidence = NodeEvidence::IfBlamed;
  /// Recipe and node both cause it, so a point's history may change the first blame.
  bool blameIsUncertain = false;
  bool retriedOnlyOnce = false;
  /// A point that passed before with the same inputs may try once more, though its recipe is
  /// blamed.
  bool mayBeFlaky = true;
  /// The arm's queued points depend on the same service, so they wait as long as the failed one.
  bool delaysSiblings = false;
  /// A multiple of the policy's `backoff`.
  int backoffFactor = 1;
  /// Found in a log after a result, it means that the result is not to be trusted.
  bool voidsResult = false;
};

std::span<const CauseTraits> namesOf(Cause tag);
const CauseTraits& traitsOf(Cause cause);

}  // namespace sweepd
