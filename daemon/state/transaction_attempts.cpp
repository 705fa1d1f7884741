#include "daemon/state/stored_submission.hpp"
#include "daemon/state/transaction.hpp"
#include "store/queries/attempts.hpp"
#include "store/sqlite/writer.hpp"

namespace sweepd {

void Transaction::saveStatus(Attempt& attempt, AttemptStatus status) {
  if (status == attempt.status) return;
  SWEEPD_CHECK(status.state == attempt.status.state ||
               mayBecome(attempt.status.state, status.state));
  SWEEPD_CHECK(status.slotsValid <= status.slotsCollected &&
               status.slotsCollected <= attempt.spec.slots);
  attempt.status = std::move(status);
  update(attempt);
}

void Transaction::addAttempt(Attempt& attempt, const Submission& submission) {
  SWEEPD_CHECK(attempt.is(AttemptState::Submitting) && attempt.spec.token == submission.spec.token);
  attempt.spec.createdAt = now_;
  attempt.id = writer_.insert(attempt);
  writer_.run("INSERT INTO submissions VALUES (?, ?)", attempt.id, encodeSubmission(submission));
}

void Transaction::followAttempt(Attempt& attempt, AttemptStatus status) {
  SWEEPD_CHECK(!attempt.isConcluded() && !status.endedAt && status.live);
  saveStatus(attempt, std::move(status));
}

void Transaction::stopAttempt(Attempt& attempt, StopReason reason) {
  AttemptStatus status = attempt.status;
  status.stopReason = reason;
  followAttempt(attempt, std::move(status));
}

void Transaction::withdrawPending(const std::string& pool) {
  for (auto& attempt : store::liveAttempts(writer_)) {
    const bool waitsInScheduler = attempt.isPending() && !attempt.isConcluded() &&
                                  !attempt.spec.detached && !attempt.isNodeCheck();
    if (attempt.spec.pool == pool && waitsInScheduler && !attempt.status.stopReason) {
      stopAttempt(attempt, StopReason::Withdrawn);
    }
  }
}

void Transaction::acceptResult(Attempt& attempt, const Measurements& measurements) {
  SWEEPD_CHECK(!measurements.empty());
  Json rows = Json::array();
  for (const auto& measurement : measurements) rows.push_back(measurement.json());
  writer_.run("INSERT INTO results VALUES (?, ?, ?)", attempt.id, attempt.status.slotsCollected,
              dump(rows));

  AttemptStatus status = attempt.status;
  ++status.slotsCollected;
  ++status.slotsValid;
  followAttempt(attempt, std::move(status));
}

void Transaction::rejectResult(Attempt& attempt, const Failure& failure) {
  AttemptStatus status = attempt.status;
  ++status.slotsCollected;
  status.failure = failure;
  followAttempt(attempt, std::move(status));
}

void Transaction::passSlot(Attempt& attempt) {
  AttemptStatus status = attempt.status;
  ++status.slotsCollected;
  followAttempt(attempt, std::move(status));
}

void Transaction::concludeAttempt(Attempt& attempt, AttemptStatus status) {
  SWEEPD_CHECK(!attempt.isConcluded() && status.endedAt);
  SWEEPD_CHECK((status.state == AttemptState::Failed) == status.failure.has_value());
  saveStatus(attempt, std::move(status));

  Json about{{"sweep", attempt.spec.sweep}, {"attempt", attempt.id}};
  if (attempt.status.failure) about.emplace("cause", attempt.status.failure->cause);
  log(LogLevel::Info, "attempt " + nameOf(attempt.status.state), std::move(about));
}

void Transaction::endHold(Attempt& attempt) {
  SWEEPD_CHECK(attempt.isHeld());
  AttemptStatus status = attempt.status;
  status.stopReason = StopReason::Unwanted;
  saveStatus(attempt, std::move(status));
}

void Transaction::settleHold(Attempt& attempt, AttemptStatus status) {
  SWEEPD_CHECK(attempt.isConcluded() && status.heldUntil);
  saveStatus(attempt, std::move(status));
}

void Transaction::releaseAttempt(Attempt& attempt) {
  SWEEPD_CHECK(attempt.isConcluded());
  AttemptStatus status = attempt.status;
  status.live = false;
  saveStatus(attempt, std::move(status));
}

void Transaction::abandonAttempt(Attempt& attempt, const std::string& reason) {
  AttemptStatus& status = attempt.status;
  status.state = AttemptState::Failed;
  status.failure = Failure{.message = reason};
  status.waiting.reset();
  status.endedAt = now_;
  status.live = false;
  update(attempt);
  log(LogLevel::Error, "attempt abandoned: " + reason, {{"attempt", attempt.id}});
}

void Transaction::restoreAttempt(Attempt& attempt) {
  SWEEPD_CHECK(attempt.isConcluded());
  attempt.status.live = false;
  if (!writer_.update(attempt)) writer_.insert(attempt);
}

void Transaction::restoreResult(Slot slot, const Json& rows) {
  writer_.run("INSERT OR IGNORE INTO results VALUES (?, ?, ?)", slot.attempt, slot.index,
              dump(rows));
}

}  // namespace sweepd
