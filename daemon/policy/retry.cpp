#include "daemon/policy/retry.hpp"

#include <algorithm>

#include "daemon/policy/failures.hpp"
#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

/// Retries that cost a point nothing still end, or a fault on every node would keep it in the queue
/// for ever.
constexpr int64_t kFreeRetries = 6;
constexpr int64_t kBackoffGrowth = 3;
constexpr int64_t kMaxBackoffSteps = 4;

Duration backoffFor(Cause cause, int64_t earlierRetries, const Policy& policy) {
  Duration delay = policy.backoff * traitsOf(cause).backoffFactor;
  for (int64_t step = 0; step < std::min(earlierRetries, kMaxBackoffSteps); ++step) {
    delay *= kBackoffGrowth;
  }
  return delay;
}

Blame finalBlame(const PastFailure& failure, const Circumstances& circumstances) {
  const CauseTraits& traits = traitsOf(failure.cause);
  const bool suspectsNode =
      failure.blame == Blame::Node && traits.nodeEvidence != NodeEvidence::None;
  if (!traits.blameIsUncertain && !suspectsNode) return failure.blame;
  if (circumstances.nodeIsBad) return Blame::Node;

  const auto isSameOnOtherNode = [&](const PastFailure& earlier) {
    return earlier.cause == failure.cause && earlier.signature == failure.signature &&
           earlier.node != failure.node;
  };
  if (failure.signature.empty() || std::ranges::none_of(circumstances.history, isSameOnOtherNode)) {
    return failure.blame;
  }
  // Strangers can sit on the ports or GPUs of several nodes.
  const bool mayBeOfCluster = circumstances.isOutage || failure.cause == Cause::GpuBusy ||
                              failure.cause == Cause::PortInUse;
  if (!mayBeOfCluster) return Blame::Recipe;
  return suspectsNode ? Blame::Transient : failure.blame;
}

bool happenedBefore(Cause cause, const Circumstances& circumstances) {
  return std::ranges::count(circumstances.history, cause, &PastFailure::cause) > 0;
}

RetryDecision afterNodeFault(PastFailure entry, bool isProven, const Circumstances& circumstances,
                             const Policy& policy) {
  const int64_t earlier =
      std::ranges::count(circumstances.history, Blame::Node, &PastFailure::blame);
  // Nothing proves such a fault to be the node's, and a second one makes it unlikely.
  const bool isIndirect = traitsOf(entry.cause).nodeEvidence == NodeEvidence::Indirect;
  const bool isRepeatedHint = isIndirect && happenedBefore(entry.cause, circumstances);
  // Without another node, nothing will ever confirm a suspicion.
  const int64_t most = isProven || circumstances.hasOtherNodes ? kFreeRetries : policy.retries;
  return {.retries = earlier < most && !isRepeatedHint,
          .reason = "the node's fault, so it costs nothing",
          .delay = circumstances.hasOtherNodes ? Duration::zero()
                                               : backoffFor(entry.cause, earlier, policy),
          .entry = std::move(entry)};
}

RetryDecision afterRecipeFault(PastFailure entry, bool wasAdvancing,
                               const Circumstances& circumstances) {
  entry.charged = true;
  const bool isFirst =
      std::ranges::count(circumstances.history, Blame::Recipe, &PastFailure::blame) == 0;
  if (!isFirst) return {.entry = std::move(entry)};

  if (wasAdvancing) {
    entry.extended = true;
    return {.retries = true,
            .reason = "it was still advancing, so it gets twice the time",
            .entry = std::move(entry)};
  }
  if (entry.cause == Cause::ModelMissing && circumstances.nodesHoldModels) {
    return {.retries = circumstances.hasOtherNodes,
            .reason = "another node may have the weights",
            .entry = std::move(entry)};
  }
  if (circumstances.nodeFailsOtherRecipes && circumstances.hasOtherNodes &&
      traitsOf(entry.cause).blameIsUncertain) {
    return {.retries = true,
            .reason = "other recipes have failed on this node too",
            .entry = std::move(entry)};
  }
  return {.retries = circumstances.passedBefore && traitsOf(entry.cause).mayBeFlaky,
          .reason = "it passed before with the same inputs",
          .entry = std::move(entry)};
}

/// Whoever cancels a point's job a second time means it.
bool wasCancelledAgain(const PastFailure& failure, const Circumstances& circumstances) {
  if (failure.cause != Cause::SlurmAbort || !mentions(failure.signature, "CANCELLED")) return false;
  return std::ranges::any_of(circumstances.history, [&](const PastFailure& earlier) {
    return earlier.charged && earlier.signature == failure.signature;
  });
}

RetryDecision afterTransientFault(PastFailure entry, const Circumstances& circumstances,
                                  const Policy& policy) {
  entry.charged = true;
  const CauseTraits& traits = traitsOf(entry.cause);
  const int64_t spent = std::ranges::count(circumstances.history, true, &PastFailure::charged);
  const bool hadItsOneRetry = traits.retriedOnlyOnce && happenedBefore(entry.cause, circumstances);
  const bool retries =
      spent < policy.retries && !hadItsOneRetry && !wasCancelledAgain(entry, circumstances);
  const Duration delay = backoffFor(entry.cause, spent, policy);
  return {.retries = retries,
          .reason = fmt::format("retry {} of {}", spent + 1, policy.retries),
          .delay = delay,
          .delaysSiblings = traits.delaysSiblings,
          .entry = std::move(entry)};
}

}  // namespace

RetryDecision decideRetry(const Failure& failure, const Circumstances& circumstances,
                          const Policy& policy) {
  PastFailure entry{.cause = failure.cause,
                    .blame = failure.blame,
                    .node = failure.node,
                    .signature = signatureOf(failure.line),
                    .isOfWeights = failure.isOfWeights};
  const bool isProven = failure.proof != NodeProof::None;
  if (!isProven) entry.blame = finalBlame(entry, circumstances);
  if (wasPreempted(failure)) {
    return {.retries = true,
            .reason = "preemption costs nothing",
            .entry = entry,
            .isRemembered = false};
  }
  if (entry.blame == Blame::Node) return afterNodeFault(entry, isProven, circumstances, policy);
  if (entry.blame == Blame::Recipe) {
    return afterRecipeFault(entry, failure.advancing, circumstances);
  }
  return afterTransientFault(entry, circumstances, policy);
}

}  // namespace sweepd
