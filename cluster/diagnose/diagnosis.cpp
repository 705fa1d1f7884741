#include "cluster/diagnose/diagnosis.hpp"

#include <algorithm>

#include "cluster/diagnose/line_numbers.hpp"
#include "cluster/diagnose/line_splitter.hpp"

#include "recipes/base/phases.hpp"

namespace sweepd {
namespace {

constexpr size_t kShownBytes = 600;
constexpr int64_t kContextLines = 2;
constexpr double kSlowShardSeconds = 100;
constexpr double kRecoveredShardSeconds = 30;
constexpr double kToleratedFailedShare = 0.05;
/// A server's log does not say whether its run is agentic, so it gets the wider limit.
constexpr double kToleratedRefusedShare = 0.10;
constexpr int64_t kAnswersOfRecovery = 50;
constexpr int64_t kLongestTraceback = 300;

/// What the processes of a server print as they lose each other.
bool isUsualAtShutdown(Cause cause) {
  using enum Cause;
  return contains(std::array{EngineCrash, CollectiveError, KvTransfer, Unknown}, cause);
}

}  // namespace

bool Diagnosis::Finding::outranks(const Finding& other) const {
  return std::pair(signature->tier, lineNumber) <
         std::pair(other.signature->tier, other.lineNumber);
}

LineFacts Diagnosis::feed(const std::string& line) {
  ++lineNumber_;
  const std::string lower = lowercase(line);
  LineFacts facts = patterns_().read(lower);
  followPhase(facts);
  followRun(facts);
  if (facts.success) {
    ready_ = true;
    resultLine_ = lineNumber_;
    succeededRequests_ = numberAfter(lower, "requests:").value_or(succeededRequests_);
  }
  addContext(line);
  if (!facts.signatures.empty()) matchFirstSignature(facts, line, lower);
  recentLines_[lineNumber_ % 2].assign(line, 0, kShownBytes);
  return facts;
}

void Diagnosis::markReady() {
  ready_ = true;
  lostPort_.reset();
  if (!announcedReady_) {
    droppedAtReady_ = dropSurvived([](int tier) { return tier > tier::kScheduler; });
  }
  announcedReady_ = true;
  if (!phase_) phase_ = phases::kReady;
}

void Diagnosis::followPhase(const LineFacts& facts) {
  if (!facts.phase) return;
  // An idle or refusing server is still a started one.
  if (facts.waiting && facts.phase != phases::kServing) return;
  const bool serverIsUp = phases::showsServerIsUp(*facts.phase);
  phase_ = *facts.phase;
  ready_ = ready_ || serverIsUp;
  if (facts.waiting) return;
  resultLine_.reset();
  if (serverIsUp) {
    dropSurvived([](int tier) { return tier >= tier::kWrapper && tier != tier::kResult; });
  }
  if (facts.phase == phases::kReady) markReady();
}

void Diagnosis::followRun(const LineFacts& facts) {
  if (facts.answered) ++answered_;
  if (facts.refused) ++refused_;
  if (facts.loaded) weightsAreLoaded_ = true;
  const bool startsAnotherServer = facts.phase && facts.phase != phases::kServing;
  if (startsAnotherServer) isShuttingDown_ = false;
  if (!facts.shutdown || phase_ != phases::kServing) return;
  // A server also shuts down when its engine has died.
  if (!hasFinding([this](const Finding& finding) {
        return finding.signature->tier < tier::kHint && !isOutweighed(finding);
      })) {
    isShuttingDown_ = true;
  }
}

bool Diagnosis::refusesMany() const {
  return static_cast<double>(refused_) >
         kToleratedRefusedShare * static_cast<double>(answered_ + refused_);
}

bool Diagnosis::isOutweighed(const Finding& finding) const {
  const Signature& signature = *finding.signature;
  if (signature.fatal || signature.tier == tier::kScheduler || signature.tier == tier::kResult) {
    return false;
  }
  const bool isVagueHint =
      signature.tier >= tier::kHint &&
      (signature.cause == Cause::RequestsFailed || signature.cause == Cause::Unknown);
  const bool isOfSingleRequests = isVagueHint || signature.cause == Cause::KvTransfer;
  if (isOfSingleRequests && refused_ > 0) return !refusesMany();
  return answered_ - finding.answeredWhenLastSeen >= kAnswersOfRecovery;
}

const Diagnosis::Finding& Diagnosis::worthQuoting(const Finding& finding) const {
  const bool isWrapper =
      finding.failure.cause == Cause::EngineCrash && finding.signature->tier >= tier::kWrapper;
  if (!isWrapper) return finding;
  for (const auto& [index, other] : findings_) {
    const bool isNearby = std::abs(other.lineNumber - finding.lineNumber) <= kLongestTraceback;
    if (other.signature->tier == tier::kException && isNearby) return other;
  }
  return finding;
}

void Diagnosis::addContext(const std::string& line) {
  for (auto& [index, finding] : findings_) {
    const bool isNearby = lineNumber_ - finding.lineNumber <= kContextLines;
    if (isNearby) finding.failure.lines.push_back(line.substr(0, kShownBytes));
  }
}

void Diagnosis::matchFirstSignature(const LineFacts& facts, const std::string& line,
                                    std::string_view lower) {
  const bool slurmAborted = hasFinding([](const Finding& finding) {
    return finding.failure.cause == Cause::SlurmAbort && finding.signature->fatal;
  });
  for (const size_t index : facts.signatures) {
    const Signature& signature = patterns_().signature(index);
    // What dies after Slurm's signal dies of it.
    const bool followsFromAbort =
        slurmAborted && signature.tier >= tier::kSecondary && signature.cause != Cause::SlurmAbort;
    if (followsFromAbort) continue;
    if (isShuttingDown_ && isUsualAtShutdown(signature.cause)) return;
    if (auto failure = applyCheck(index, lower)) {
      record(index, line, std::move(*failure));
      return;
    }
  }
}

std::optional<Failure> Diagnosis::applyCheck(size_t index, std::string_view lower) {
  const Signature& signature = patterns_().signature(index);
  const Failure stated{signature.cause, signature.blame};
  if (!signature.check) return stated;
  const auto onlyIf = [&](bool holds) { return holds ? std::optional(stated) : std::nullopt; };
  switch (*signature.check) {
    case LineCheck::FreeShare:
      return showsNearlyAllMemoryFree(lower) ? Failure{Cause::GpuBusy, Blame::Recipe} : stated;
    case LineCheck::OtherProcess:
      return showsStrangerOnDevice(lower) ? Failure{Cause::GpuBusy, Blame::Node} : stated;
    case LineCheck::ColdImport:
      return phase_ == phases::kImport ? Failure{stated.cause, Blame::Transient} : stated;
    case LineCheck::SlowShards: {
      const double seconds = secondsPerItem(lower);
      // A bar that speeds up withdraws the finding.
      if (seconds < kRecoveredShardSeconds) findings_.erase(index);
      return onlyIf(seconds >= kSlowShardSeconds);
    }
    case LineCheck::FailedShare: {
      const double failed = numberAfter(lower, "failed requests:").value_or(0);
      const double tolerated = kToleratedFailedShare * (failed + succeededRequests_);
      return onlyIf(succeededRequests_ > 0 && failed > tolerated);
    }
    case LineCheck::Xid:
      return onlyIf(showsHardwareXid(lower));
    case LineCheck::Zero: {
      const auto requests = numberAfter(lower, "requests:");
      const auto count = requests ? requests : numberAfter(lower, "tokens:");
      return onlyIf(count == 0);
    }
    case LineCheck::BeforeReady:
      return onlyIf(!ready_);
    case LineCheck::Uncaught: {
      // A live server logs the exceptions of single requests too.
      const bool serverDied = hasFinding([](const Finding& finding) {
        return finding.signature->tier == tier::kWrapper && finding.signature->fatal;
      });
      return onlyIf(!ready_ || serverDied);
    }
  }
  return stated;
}

void Diagnosis::record(size_t index, const std::string& line, Failure failure) {
  const Signature& signature = patterns_().signature(index);
  const bool portWasTaken = failure.cause == Cause::PortInUse && failure.blame == Blame::Node;
  // Uvicorn announces itself before it binds. Any other clash after the announcement is some side
  // channel's.
  const bool isMainPort = !announcedReady_ || mentions(line, "attempting to bind on address");
  const bool losesPort = portWasTaken && isMainPort && !resultLine_;
  if (traitsOf(failure.cause).voidsResult && signature.tier <= tier::kResult) resultLine_.reset();
  if (findings_.contains(index)) findings_.at(index).answeredWhenLastSeen = answered_;
  if (findings_.contains(index) && !losesPort) return;

  failure.line = line.substr(0, 2 * kShownBytes);
  failure.phase = phase_;
  if (failure.cause == Cause::GpuFault && signature.tier == tier::kScheduler) {
    failure.proof = NodeProof::Hardware;
  }
  failure.isOfWeights =
      failure.cause == Cause::GpuOutOfMemory && phase_ == phases::kWeights && !weightsAreLoaded_;
  failure.lines = {recentLines_[lineNumber_ % 2], recentLines_[(lineNumber_ + 1) % 2],
                   failure.line};
  std::erase(failure.lines, "");
  if (losesPort) lostPort_ = failure;
  const auto afterReady = phase_ ? std::optional(ready_) : std::nullopt;
  findings_.try_emplace(
      index, Finding{&signature, lineNumber_, afterReady, std::move(failure), answered_});
}

std::optional<Diagnosis::Finding> Diagnosis::dropSurvived(
    const std::function<bool(int)>& isSurvivedTier) {
  std::optional<Finding> gravest;
  std::erase_if(findings_, [&](const auto& entry) {
    const Finding& finding = entry.second;
    if (finding.signature->fatal || !isSurvivedTier(finding.signature->tier)) return false;
    const Cause cause = finding.failure.cause;
    const bool failsRequests = cause == Cause::RequestsFailed || cause == Cause::KvTransfer;
    if (announcedReady_ && failsRequests && refusesMany()) return false;
    if (!gravest || finding.outranks(*gravest)) gravest = finding;
    return true;
  });
  return gravest;
}

bool Diagnosis::hasFinding(const std::function<bool(const Finding&)>& isWanted) const {
  return std::ranges::any_of(findings_, [&](const auto& entry) { return isWanted(entry.second); });
}

const Diagnosis::Finding* Diagnosis::decidingFinding() const {
  const Finding* best = nullptr;
  bool outweighsResult = !resultLine_;
  for (const auto& [index, finding] : findings_) {
    const bool isTeardownNoise = resultLine_ && finding.lineNumber >= *resultLine_;
    if (isTeardownNoise || isOutweighed(finding)) continue;
    if (finding.signature->fatal || finding.signature->tier == tier::kResult) {
      outweighsResult = true;
    }
    if (best == nullptr || finding.outranks(*best)) best = &finding;
  }
  if (best == nullptr || !outweighsResult) return nullptr;
  // The ready line that made an error look survived may have been another worker's.
  const bool droppedOneNamedCause =
      droppedAtReady_ && droppedAtReady_->signature->tier < tier::kSecondary;
  if (best->failure.cause == Cause::ReadyTimeout && droppedOneNamedCause) return &*droppedAtReady_;
  return best;
}

std::optional<Failure> Diagnosis::verdict() const {
  const Finding* finding = decidingFinding();
  if (finding == nullptr) return std::nullopt;
  Failure failure = finding->failure;
  if (finding->afterReady.value_or(ready_)) {
    failure.blame = finding->signature->blameAfterReady.value_or(failure.blame);
  }
  failure.line = worthQuoting(*finding).failure.line;
  failure.lines = worthQuoting(*finding).failure.lines;
  failure.message = failure.line;
  return failure;
}

bool Diagnosis::showsFatalError() const {
  return !resultLine_ &&
         hasFinding([](const Finding& finding) { return finding.signature->fatal; });
}

bool Diagnosis::namesCause() const {
  const Finding* finding = decidingFinding();
  if (finding == nullptr) return false;
  return finding->signature->tier <= tier::kSecondary || finding->signature->tier == tier::kResult;
}

std::optional<Failure> explainLog(const std::function<std::string()>& readPiece,
                                  const Patterns& patterns) {
  Diagnosis diagnosis(patterns);
  LineSplitter splitter;
  const LineSplitter::Sink sink = [&](const std::string& line) { diagnosis.feed(line); };
  for (std::string piece = readPiece(); !piece.empty(); piece = readPiece()) {
    splitter.feed(piece, sink);
  }
  splitter.finish(sink);
  return diagnosis.verdict();
}

}  // namespace sweepd
