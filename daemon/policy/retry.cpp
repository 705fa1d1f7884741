#include "daemon/policy/retry.hpp"

#include "recipes/base/text.hpp"

namespace sweepd {
namespace {

/// Retries that cost a point nothing still end, or a fault on every node would keep it in the queue
/// for ever.
constexpr int64_t kFreeRetries = 6;

std::string signatureOf(const Failure& failure) {
  std::string signature = failure.line;
  std::erase_if(signature, [](unsigned char c) { return std::isalpha(c) == 0; });
  return signature.substr(0, 200);
}

int64_t backoffFor(const std::string& cause, int64_t earlier, const Policy& policy) {
  // The hub's quota is per five minutes; a slow file system needs its readers to finish.
  int64_t delay =
      policy.backoffMs * (cause == "hub-access" ? 60 : (cause == "shared-storage" ? 24 : 1));
  for (int64_t i = 0; i < std::min<int64_t>(earlier, 4); ++i) delay *= 3;
  return delay;
}

std::string finalBlame(const Failure& failure, const Setback& now,
                       const Circumstances& circumstances) {
  static const Strings ambiguous{"engine-crash", "collective-error", "requests-failed", "unknown"};
  if (!contains(ambiguous, failure.cause)) return failure.blame;
  if (circumstances.nodeCondemned) return "node";
  const bool followedIt = std::ranges::any_of(circumstances.history, [&](const Setback& earlier) {
    return earlier.cause == now.cause && earlier.signature == now.signature &&
           !now.signature.empty() && earlier.node != now.node;
  });
  return followedIt && !circumstances.outage ? "recipe" : failure.blame;
}

}  // namespace

Reaction reactTo(const Failure& failure, const Circumstances& circumstances, const Policy& policy) {
  const auto& history = circumstances.history;
  Reaction reaction{.setback = {failure.cause, "", failure.node, signatureOf(failure)}};
  Setback& setback = reaction.setback;
  setback.blame = finalBlame(failure, setback, circumstances);
  const auto retry = [&](bool allowed, const std::string& reason) {
    reaction.retry = allowed;
    reaction.reason = reason;
    return reaction;
  };
  if (circumstances.preempted) return retry(true, "preemption costs nothing");
  const int64_t alike = std::ranges::count(history, failure.cause, &Setback::cause);
  if (setback.blame == "node") {
    const int64_t earlier = std::ranges::count(history, "node", &Setback::blame);
    reaction.delayMs = circumstances.otherNodes ? 0 : backoffFor(failure.cause, earlier, policy);
    return retry(earlier < kFreeRetries && (failure.cause != "collective-error" || alike == 0),
                 "the node's fault, so it costs nothing");
  }
  setback.charged = true;
  if (setback.blame == "recipe") {
    const bool first = std::ranges::count(history, "recipe", &Setback::blame) == 0;
    setback.extended = first && failure.advancing;
    if (setback.extended) return retry(true, "it was still advancing, so it gets twice the time");
    if (failure.cause == "model-missing" && circumstances.stagedModels) {
      return retry(first && circumstances.otherNodes, "another node may have the weights");
    }
    return retry(first && circumstances.passedBefore && failure.cause != "eval-failed",
                 "it passed before with the same inputs");
  }
  static const Strings onlyOnce{"unknown", "engine-crash", "collective-error", "requests-failed",
                                "shared-storage"};
  const int64_t spent = std::ranges::count(history, true, &Setback::charged);
  reaction.delayMs = backoffFor(failure.cause, spent, policy);
  reaction.siblingsWait = failure.cause == "hub-access" || failure.cause == "shared-storage";
  const bool cancelledAgain =
      failure.cause == "slurm-abort" && std::ranges::any_of(history, [&](const Setback& earlier) {
        return earlier.charged && earlier.signature == setback.signature &&
               setback.signature.find("CANCELLED") != std::string::npos;
      });
  return retry(spent < policy.retries && !(contains(onlyOnce, failure.cause) && alike > 0) &&
                   !cancelledAgain,
               "retry " + std::to_string(spent + 1) + " of " + std::to_string(policy.retries));
}

}  // namespace sweepd
