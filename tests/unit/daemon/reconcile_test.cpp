#include "daemon/policy/reconcile.hpp"
#include "daemon/policy/failures.hpp"
#include "daemon/policy/follow.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/records.hpp"

namespace sweepd {
namespace {

Job ownJobIn(JobState state) { return {.id = "7", .state = state}; }

const FolderSnapshot kClaimed{.claimant = "7", .progress = Progress{.beat = 1}};
const FolderSnapshot kFinished{.claimant = "7", .finished = true, .progress = Progress{.beat = 2}};
const FolderSnapshot kUnreadable{.readError = "Stale file handle"};
const AttemptStatus kUnsubmitted;
const AttemptStatus kRunning{.state = AttemptState::Running, .job = "7"};

AttemptStatus stoppingAs(StopReason reason) {
  return {.state = AttemptState::Running, .stopReason = reason, .job = "7"};
}

TEST(Reconcile, GivesTheNextStepAndNeverTakesUnknownForDead) {
  using enum Step::Action;
  using enum StopReason;
  const AttemptStatus concluded{.state = AttemptState::Succeeded, .endedAt = Time(1s)};
  const Job running = ownJobIn(JobState::Running);
  const Job impossible{.id = "7", .state = JobState::Pending, .canNeverStart = true};
  const Job duplicate{.id = "8", .state = JobState::Pending};
  struct Case {
    const char* name;
    AttemptStatus status;
    Evidence evidence;
    Step::Action action;
    std::optional<StopReason> stopReason;
    size_t cancelled = 0;
  };
  const std::vector<Case> cases{
      {"no job exists", kUnsubmitted, {.isListed = true, .isWanted = true}, Submit},
      {"no listing", kUnsubmitted, {.isWanted = true}, Wait},
      {"its job runs",
       kRunning,
       {.isListed = true, .jobs = {running}, .folder = kClaimed, .isWanted = true},
       Wait},
      {"a second job waits",
       kRunning,
       {.isListed = true, .jobs = {running, duplicate}, .folder = kClaimed, .isWanted = true},
       Wait,
       {},
       1},
      {"an outcome needs no listing", kRunning, {.folder = kFinished, .isWanted = true}, Conclude},
      {"gone without a listing",
       kRunning,
       {.folder = kClaimed, .isWanted = true, .isSettled = true},
       Wait},
      {"its outcome may show late",
       kRunning,
       {.isListed = true, .folder = kClaimed, .isWanted = true},
       Wait},
      {"gone for settle-time",
       kRunning,
       {.isListed = true, .folder = kClaimed, .isWanted = true, .isSettled = true},
       Revoke,
       Lost},
      {"its node failed",
       kRunning,
       {.isListed = true,
        .jobs = {ownJobIn(JobState::NodeFailed)},
        .folder = kClaimed,
        .isWanted = true},
       Revoke,
       Lost},
      {"impossible at one poll",
       kRunning,
       {.isListed = true, .jobs = {impossible}, .isWanted = true},
       Wait},
      {"impossible at two",
       kRunning,
       {.isListed = true, .jobs = {impossible}, .isWanted = true, .reasonPersists = true},
       Revoke,
       Impossible,
       1},
      {"nobody waits for it",
       kRunning,
       {.isListed = true, .jobs = {running}, .folder = kClaimed},
       Revoke,
       Unwanted,
       1},
      {"revoked before any claim", stoppingAs(Withdrawn), {.isRevoked = true}, Conclude},
      {"revoked, and still running",
       stoppingAs(Unwanted),
       {.isListed = true, .jobs = {running}, .folder = kClaimed, .isRevoked = true},
       Wait,
       {},
       1},
      {"lost and revoked",
       stoppingAs(Lost),
       {.isListed = true, .folder = kClaimed, .isRevoked = true},
       Conclude},
      {"its folder is unreadable",
       kRunning,
       {.isListed = true, .folder = kUnreadable, .isWanted = true, .isSettled = true},
       Wait},
      {"which hides no result of a lost one",
       stoppingAs(Lost),
       {.isListed = true, .folder = kUnreadable, .isSettled = true, .isRevoked = true},
       Wait},
      {"and hinders no cancel",
       kRunning,
       {.isListed = true, .jobs = {running}, .folder = kUnreadable},
       Revoke,
       Unwanted,
       1},
      {"unreadable for too long",
       stoppingAs(Lost),
       {.isListed = true, .folder = kUnreadable, .isUnreadableForTooLong = true},
       Conclude},
      {"more results wait",
       kRunning,
       {.isListed = true,
        .folder = {.claimant = "7", .holdsMoreResults = true},
        .isWanted = true,
        .isSettled = true},
       Wait},
      {"concluded, and its job exits",
       concluded,
       {.isListed = true, .jobs = {running}, .folder = kFinished},
       Wait},
      {"concluded, and its job overstays",
       concluded,
       {.isListed = true, .jobs = {running}, .folder = kFinished, .isSettled = true},
       Wait,
       {},
       1},
      {"its launcher's job outlives it",
       concluded,
       {.isListed = true, .launched = {running}, .folder = kFinished},
       Wait,
       {},
       1},
      {"concluded and gone", concluded, {.isListed = true, .folder = kFinished}, Release},
  };
  for (const auto& each : cases) {
    const Step step = reconcile({.status = each.status}, each.evidence);
    EXPECT_EQ(step.action, each.action) << each.name;
    EXPECT_EQ(step.stopReason, each.stopReason) << each.name;
    EXPECT_EQ(step.jobsToCancel.size(), each.cancelled) << each.name;
  }
}

TEST(Loss, IsExplainedByTheSchedulerAndThenByTheLog) {
  using enum Cause;
  using enum Blame;
  const Failure outOfMemory{GpuOutOfMemory, Recipe};
  struct Case {
    const char* name;
    std::vector<Job> jobs;
    std::optional<Failure> fromLog;
    Cause cause;
    Blame blame;
  };
  const std::vector<Case> cases{
      {"a failed node", {ownJobIn(JobState::NodeFailed)}, outOfMemory, SlurmAbort, Node},
      {"the host's memory", {ownJobIn(JobState::OutOfMemory)}, {}, HostOutOfMemory, Recipe},
      {"a stranger's cancel", {ownJobIn(JobState::Cancelled)}, outOfMemory, SlurmAbort, Transient},
      {"the time limit", {ownJobIn(JobState::TimedOut)}, {}, SlurmAbort, Recipe},
      {"a time limit that hides a cause",
       {ownJobIn(JobState::TimedOut)},
       outOfMemory,
       GpuOutOfMemory,
       Recipe},
      {"a purged job's log", {}, outOfMemory, GpuOutOfMemory, Recipe},
      {"no trace", {}, {}, SlurmAbort, Transient},
  };
  for (const auto& each : cases) {
    const Failure failure = explainLoss({.status = stoppingAs(StopReason::Lost)},
                                        {.jobs = each.jobs, .folder = kClaimed}, each.fromLog);
    EXPECT_EQ(failure.cause, each.cause) << each.name;
    EXPECT_EQ(failure.blame, each.blame) << each.name;
  }
  EXPECT_EQ(
      explainLoss({.status = stoppingAs(StopReason::Lost)}, {.folder = kUnreadable}, {}).cause,
      SharedStorage);
  EXPECT_EQ(explainLoss({.status = stoppingAs(StopReason::Impossible)}, {}, {}).cause, BadConfig);
}

TEST(Follow, TakesTheStatusFromTheJobAndTheFolder) {
  const auto after = [](const AttemptStatus& status, const Evidence& evidence) {
    return statusAfterPoll({.status = status}, evidence, nullptr, Time(9s));
  };
  const AttemptStatus pending = after(
      kUnsubmitted, {.jobs = {{.id = "7", .state = JobState::Pending, .reason = "Resources"}}});
  EXPECT_EQ(pending, (AttemptStatus{.state = AttemptState::Submitted,
                                    .job = "7",
                                    .waiting = "Resources",
                                    .submittedAt = Time(9s)}));

  const AttemptStatus unreadable = after(pending, {.folder = kUnreadable});
  EXPECT_THAT(unreadable.waiting.value_or(""), HasSubstr("cannot be read: Stale"));
  EXPECT_EQ(after(unreadable, {}).waiting, std::nullopt);

  AttemptStatus withdrawn = pending;
  withdrawn.stopReason = StopReason::Withdrawn;
  EXPECT_EQ(after(withdrawn, {.folder = kClaimed}).stopReason, std::nullopt)
      << "it started before it could be taken back";
  EXPECT_EQ(after(withdrawn, {.folder = kClaimed, .isRevoked = true}).stopReason,
            StopReason::Withdrawn);
  EXPECT_EQ(after(pending, {.folder = kClaimed}).state, AttemptState::Running);
}

}  // namespace

}  // namespace sweepd
