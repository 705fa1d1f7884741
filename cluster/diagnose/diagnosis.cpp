#include "cluster/diagnose/diagnosis.hpp"

#include <charconv>
#include <set>

namespace sweepd {
namespace {

// The tiers of patterns.json that the rules below tell apart.
constexpr int kSchedulerTier = 1;
constexpr int kSecondaryTier = 4;
constexpr int kWrapperTier = 5;
constexpr int kResultTier = 6;
constexpr size_t kShownBytes = 600;

std::optional<double> numberAt(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  double value = 0;
  if (text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) == 0) return std::nullopt;
  std::from_chars(text.begin(), text.end(), value, std::chars_format::fixed);
  return value;
}

std::optional<double> numberAfter(std::string_view line, std::string_view marker) {
  for (size_t at = line.find(marker); at != std::string_view::npos;
       at = line.find(marker, at + 1)) {
    if (const auto value = numberAt(line.substr(at + marker.size()))) return value;
  }
  return std::nullopt;
}

double numberEndingAt(std::string_view line, size_t end) {
  if (end == std::string_view::npos || end == 0) return 0;
  const size_t start = line.find_last_not_of("0123456789.", end - 1) + 1;
  return numberAt(line.substr(start, end - start)).value_or(0);
}

/// "(272.43/287.98 GiB)": with so much free, the recipe asked for too much and no stranger is to
/// blame.
bool nearlyAllFree(std::string_view line) {
  const size_t unit = line.find(" gib)");
  if (unit == std::string_view::npos) return false;
  return numberEndingAt(line, line.rfind('/', unit)) > 0.92 * numberEndingAt(line, unit);
}

/// In a container one "Process N" may be the engine itself, so what PyTorch allocated is taken off.
bool strangerHoldsDevice(std::string_view line) {
  double held = 0;
  for (size_t at = line.find("process "); at != std::string_view::npos;
       at = line.find("process ", at + 1)) {
    const std::string_view clause = line.substr(at + 8, 32);
    if (numberAt(clause) && clause.find(" gib") != std::string_view::npos) {
      held += numberAfter(clause, " has ").value_or(0);
    }
  }
  if (line.find("this process has") == std::string_view::npos) {
    held -= numberAfter(line, "allocated memory ").value_or(0);
  }
  const double total =
      numberAfter(line, "capacity of ").value_or(numberAfter(line, "capacty of ").value_or(0));
  return total > 0 && held > 0.3 * total;
}

bool isHardwareXid(std::string_view line) {
  static const std::set<int> hardware{48,  62,  64,  74,  79,  95,  119, 120, 140,
                                      143, 144, 145, 146, 147, 148, 149, 150, 154};
  return hardware.contains(static_cast<int>(
      std::min(numberAfter(line, "xid ").value_or(numberAfter(line, "): ").value_or(0)), 1e6)));
}

bool voidsResult(const std::string& cause) {
  return cause == "requests-failed" || cause == "disk-full" || cause == "shared-storage";
}

}  // namespace

LineFacts Diagnosis::feed(const std::string& line) {
  ++lines_;
  const std::string lower = foldCase(line);
  LineFacts facts = patterns_->read(lower);
  followPhase(facts);
  if (facts.success) {
    ready_ = true;
    resultLine_ = lines_;
    succeeded_ = numberAfter(lower, "requests:").value_or(succeeded_);
  }
  bool aborted = false;
  for (auto& [index, finding] : findings_) {
    if (lines_ - finding.lineNumber <= 2) {
      finding.failure.lines.push_back(line.substr(0, kShownBytes));
    }
    aborted = aborted || (finding.failure.cause == "slurm-abort" && finding.signature->fatal);
  }
  for (const size_t index : facts.signatures) {
    const Signature& signature = patterns_->signature(index);
    // What dies after Slurm's signal dies of it.
    if (aborted && signature.tier >= kSecondaryTier && signature.cause != "slurm-abort") continue;
    Failure failure{signature.cause, signature.blame};
    if (!passesCheck(index, lower, failure)) continue;
    match(index, line, std::move(failure));
    break;
  }
  recent_[lines_ % 2].assign(line, 0, kShownBytes);
  return facts;
}

void Diagnosis::markReady() {
  ready_ = true;
  lostPort_ = {};
  if (!std::exchange(announced_, true)) {
    forgiven_ = forgive([](int tier) { return tier > kSchedulerTier; });
  }
  if (phase_.empty()) phase_ = "ready";
}

void Diagnosis::followPhase(const LineFacts& facts) {
  // An idle or refusing server is still a started one.
  if (facts.phase.empty() || (facts.waiting && facts.phase != "serving")) return;
  const bool serving = facts.phase == "ready" || facts.phase == "serving";
  phase_ = facts.phase;
  ready_ = ready_ || serving;
  if (facts.waiting) return;
  resultLine_ = 0;
  if (serving) forgive([](int tier) { return tier >= kWrapperTier && tier != kResultTier; });
  if (facts.phase == "ready") markReady();
}

std::optional<Diagnosis::Finding> Diagnosis::forgive(
    const std::function<bool(int)>& tierIsForgiven) {
  std::optional<Finding> gravest;
  std::erase_if(findings_, [&](const auto& entry) {
    const Finding& finding = entry.second;
    if (finding.signature->fatal || !tierIsForgiven(finding.signature->tier)) return false;
    if (!gravest || std::pair(finding.signature->tier, finding.lineNumber) <
                        std::pair(gravest->signature->tier, gravest->lineNumber)) {
      gravest = finding;
    }
    return true;
  });
  return gravest;
}

bool Diagnosis::passesCheck(size_t index, std::string_view line, Failure& failure) {
  const std::string& check = patterns_->signature(index).check;
  if (check == "free-share" && nearlyAllFree(line)) failure = {"gpu-busy", "recipe"};
  if (check == "other-process" && strangerHoldsDevice(line)) failure = {"gpu-busy", "node"};
  if (check == "cold-import" && phase_ == "import") failure.blame = "transient";
  if (check == "slow-shards") {
    const double seconds = numberEndingAt(line, line.find("s/it"));
    // A bar that speeds up withdraws the finding.
    if (seconds < 30) findings_.erase(index);
    return seconds >= 100;
  }
  if (check == "failed-share") {
    const double failed = numberAfter(line, "failed requests:").value_or(0);
    return succeeded_ > 0 && failed > 0.05 * (failed + succeeded_);
  }
  if (check == "xid") return isHardwareXid(line);
  if (check == "zero") {
    return numberAfter(line, "requests:").value_or(numberAfter(line, "tokens:").value_or(1)) == 0;
  }
  if (check == "before-ready") return !ready_;
  // A live server logs the exceptions of single requests too.
  return check != "uncaught" || !ready_ || std::ranges::any_of(findings_, [](const auto& entry) {
           return entry.second.signature->tier == kWrapperTier && entry.second.signature->fatal;
         });
}

void Diagnosis::match(size_t index, const std::string& line, Failure failure) {
  const Signature& signature = patterns_->signature(index);
  // Uvicorn announces itself before it binds. Any other clash after the announcement is some side
  // channel's.
  const bool losesPort =
      failure.cause == "port-in-use" && failure.blame == "node" && resultLine_ == 0 &&
      (!announced_ || line.find("attempting to bind on address") != std::string::npos);
  if (voidsResult(failure.cause) && signature.tier <= kResultTier) resultLine_ = 0;
  if (findings_.contains(index) && !losesPort) return;
  failure.line = line.substr(0, 2 * kShownBytes);
  failure.phase = phase_;
  failure.lines = {recent_[lines_ % 2], recent_[(lines_ + 1) % 2], failure.line};
  std::erase(failure.lines, "");
  if (losesPort) lostPort_ = failure;
  findings_.try_emplace(
      index, Finding{&signature, lines_, phase_.empty() ? std::nullopt : std::optional(ready_),
                     std::move(failure)});
}

const Diagnosis::Finding* Diagnosis::best() const {
  const Finding* best = nullptr;
  bool outweighsResult = resultLine_ == 0;
  for (const auto& [index, finding] : findings_) {
    // After a valid result, noise from the teardown is no failure.
    if (resultLine_ > 0 && finding.lineNumber >= resultLine_) continue;
    outweighsResult =
        outweighsResult || finding.signature->fatal || finding.signature->tier == kResultTier;
    if (best == nullptr || std::pair(finding.signature->tier, finding.lineNumber) <
                               std::pair(best->signature->tier, best->lineNumber)) {
      best = &finding;
    }
  }
  if (best == nullptr || !outweighsResult) return nullptr;
  // The ready line that forgave an error may have been another worker's.
  if (best->failure.cause == "ready-timeout" && forgiven_ &&
      forgiven_->signature->tier < kSecondaryTier) {
    return &*forgiven_;
  }
  return best;
}

Failure Diagnosis::verdict() const {
  const Finding* finding = best();
  if (finding == nullptr) return {};
  Failure failure = finding->failure;
  if (finding->afterReady.value_or(ready_) && !finding->signature->blameAfterReady.empty()) {
    failure.blame = finding->signature->blameAfterReady;
  }
  failure.message = failure.line;
  return failure;
}

bool Diagnosis::doomed() const {
  return resultLine_ == 0 && std::ranges::any_of(findings_, [](const auto& entry) {
           return entry.second.signature->fatal;
         });
}

bool Diagnosis::specific() const {
  const Finding* finding = best();
  return finding != nullptr &&
         (finding->signature->tier <= kSecondaryTier || finding->signature->tier == kResultTier);
}

Failure explainLog(int fd, const Patterns& patterns) {
  Diagnosis diagnosis(patterns);
  LineSplitter splitter;
  const LineSplitter::Sink sink = [&](const std::string& line) { diagnosis.feed(line); };
  std::string piece;
  for (bool more = true; more; piece.clear()) {
    more = drain(fd, piece);
    splitter.feed(piece, sink);
  }
  splitter.finish(sink);
  return diagnosis.verdict();
}

}  // namespace sweepd
