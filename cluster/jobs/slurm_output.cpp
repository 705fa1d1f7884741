#include "cluster/jobs/slurm_output.hpp"

#include <algorithm>
#include <utility>

namespace sweepd::slurm {
namespace {

// Names and reasons may hold any printable character.
constexpr char kSeparator = '\x1f';
constexpr std::array kColumns{"JobID",    "Name",       "State",     "Reason", "NodeList",
                              "NumNodes", "SubmitTime", "StartTime", "STDOUT"};
constexpr size_t kMaxHosts = 10'000;
constexpr int kMaxBracketsInHost = 5;

constexpr auto kStates = std::to_array<Named<JobState>>({
    {JobState::Pending, "PENDING"},
    {JobState::Completing, "COMPLETING"},
    {JobState::Completed, "COMPLETED"},
    {JobState::Failed, "FAILED"},
    {JobState::Cancelled, "CANCELLED"},
    {JobState::Preempted, "PREEMPTED"},
    {JobState::TimedOut, "TIMEOUT"},
    {JobState::TimedOut, "DEADLINE"},
    {JobState::NodeFailed, "NODE_FAIL"},
    {JobState::NodeFailed, "BOOT_FAIL"},
    {JobState::OutOfMemory, "OUT_OF_MEMORY"},
});

constexpr std::array kReasonsThatNeverPass{"PartitionTimeLimit",
                                           "PartitionConfig",
                                           "BadConstraints",
                                           "InvalidAccount",
                                           "InvalidQOS",
                                           "AccountNotAllowed",
                                           "QOSNotAllowed",
                                           "DependencyNeverSatisfied",
                                           "JobHoldMaxRequeue",
                                           "*Max*PerJob*",
                                           "*Max*PerNode*",
                                           "MaxMemPerLimit",
                                           "QOSMin*",
                                           "*requeued held*"};
constexpr std::array kReasonsOfUnavailableNode{"*NotAvail*", "*DOWN*", "NodeDown",
                                               "BadConstraints"};

constexpr std::array kPassingRefusals{"MaxSubmitJob",
                                      "SubmitJobsLimit",
                                      "Required partition not available",
                                      "temporarily unable",
                                      "temporarily unavailable",
                                      "Unable to contact",
                                      "standby mode",
                                      "try again later",
                                      "try again in",
                                      "submissions disabled",
                                      "rate limit",
                                      "backlog"};
constexpr std::array kFinalRefusals{"Invalid ",
                                    "invalid ",
                                    "nrecognized option",
                                    "configuration is not available",
                                    "No partition specified",
                                    "violates accounting",
                                    "too long",
                                    "Access/permission denied",
                                    "not permitted",
                                    "specification invalid",
                                    "can not be satisfied",
                                    "More processors requested",
                                    "is invalid",
                                    "Access denied to requested reservation",
                                    "mutually exclusive"};
constexpr std::array kSignsOfBrokenConnection{"credential", "timed out",         "Connection ",
                                              "Zero Bytes", "Socket ",           "Communication",
                                              "unge",       "Unexpected message"};

bool mentionsAny(const std::string& text, const auto& phrases) {
  return std::ranges::any_of(phrases, [&](const char* phrase) { return mentions(text, phrase); });
}

bool matchesAny(const std::string& text, const auto& globs) {
  return std::ranges::any_of(globs, [&](const char* glob) { return globMatch(glob, text); });
}

int64_t boundedNumber(const std::string& text) {
  return std::clamp<int64_t>(leadingInteger(trim(text)), 0, int64_t{1} << 40U);
}

JobState stateNamed(const std::string& name) {
  const auto* const known = std::ranges::find(kStates, name, &Named<JobState>::name);
  return known == kStates.end() ? JobState::Running : known->value;
}

/// `cells` are in the order of kColumns.
Job jobIn(const Strings& cells) {
  Job job{.id = cells[0], .name = cells[1], .stateText = cells[2], .reason = cells[3]};
  job.state = stateNamed(job.stateText);
  job.namedNodeIsUnavailable = matchesAny(job.reason, kReasonsOfUnavailableNode);
  job.failedToLaunch = job.reason == "JobLaunchFailure";
  job.nodes = expandHostList(cells[4]);
  job.nodeCount = boundedNumber(cells[5]);
  // A job that also asks for GPUs gets the second reason when its partition has too few nodes.
  const bool lacksNodes =
      job.reason == "PartitionNodeLimit" || (job.reason == "PartitionConfig" && job.nodeCount > 1);
  job.awaitsLargerPartition = job.isPending() && lacksNodes;
  job.canNeverStart =
      job.isPending() && !lacksNodes && matchesAny(job.reason, kReasonsThatNeverPass);
  job.submittedAt = timeIn(cells[6]);
  if (timeIn(cells[7]) != Time()) job.startedAt = timeIn(cells[7]);
  job.log = replaceAll(replaceAll(cells[8], "%j", job.id), "%A", job.id);
  return job;
}

std::string zeroPadded(int64_t number, size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

void expandHost(const std::string& host, Strings& hosts, int depth) {
  const size_t open = host.find('[');
  const size_t close = host.find(']', open);
  if (close == std::string::npos || depth == kMaxBracketsInHost) {
    if (!host.empty()) hosts.push_back(host);
    return;
  }
  for (const auto& range : split(host.substr(open + 1, close - open - 1), ',')) {
    const std::string first = range.substr(0, range.find('-'));
    const int64_t last = boundedNumber(range.substr(range.find('-') + 1));
    for (int64_t n = boundedNumber(first); n <= last && hosts.size() < kMaxHosts; ++n) {
      const size_t countBefore = hosts.size();
      expandHost(host.substr(0, open) + zeroPadded(n, first.size()) + host.substr(close + 1), hosts,
                 depth + 1);
      // A later bracket that names no host would name none for any other number.
      if (hosts.size() == countBefore) return;
    }
  }
}

/// Slurm, a site's filter and its wrapper may all warn beside the error.
std::string withoutWarnings(const std::string& errors) {
  Strings lines = split(errors, '\n');
  std::erase_if(lines, [](const std::string& line) {
    return mentionsAny(lowercase(line), std::array{"warn", "notice", "note:"});
  });
  const std::string rest = join(lines, "\n");
  return trim(rest).empty() ? errors : rest;
}

/// The controller's own answer, where the job got that far.
std::string verdictIn(const std::string& errors) {
  const size_t start = errors.rfind("submission failed:");
  return start == std::string::npos ? errors
                                    : errors.substr(start, errors.find('\n', start) - start);
}

/// `--parsable` prints ID or ID;CLUSTER. A site's wrapper may drop that option.
std::optional<int64_t> jobIdIn(std::string_view line) {
  constexpr std::string_view kUnparsed = "Submitted batch job ";
  if (line.starts_with(kUnparsed)) return leadingInteger(line.substr(kUnparsed.size()));
  return parseInteger(trim(line.substr(0, line.find(';'))));
}

SubmitResult meaningOfRefusal(const Finished& sbatch) {
  const std::string text = withoutWarnings(sbatch.errors);
  if (sbatch.timedOut) return SubmitResult::Unknown;
  if (sbatch.code == kCouldNotStart || mentionsAny(text, kPassingRefusals)) {
    return SubmitResult::TryLater;
  }
  // Only a pool's `exclude` and its quarantines put node names into a job.
  if (mentions(text, "Invalid node name")) return SubmitResult::PoolRejected;
  if (mentionsAny(text, kSignsOfBrokenConnection) || sbatch.code >= kSignalExitBase) {
    return SubmitResult::Unknown;
  }
  return mentionsAny(verdictIn(text), kFinalRefusals) ? SubmitResult::JobRejected
                                                      : SubmitResult::Refused;
}

}  // namespace

Time timeIn(const std::string& text) { return Time(std::chrono::seconds(boundedNumber(text))); }

std::string queueFormat() {
  Strings columns;
  for (const std::string column : kColumns) columns.push_back(column + ":" + kSeparator);
  return join(columns, ",");
}

std::vector<Job> parseQueue(const std::string& listing) {
  std::vector<Job> jobs;
  for (const auto& line : split(listing, '\n')) {
    const Strings cells = split(line, kSeparator);
    if (cells.size() >= kColumns.size() && boundedNumber(cells[0]) != 0) {
      jobs.push_back(jobIn(cells));
    }
  }
  return jobs;
}

Receipt parseReceipt(const Finished& sbatch) {
  if (!sbatch.ok()) return {.result = meaningOfRefusal(sbatch), .error = sbatch.complaint()};
  for (const auto& line : split(sbatch.output, '\n')) {
    const int64_t id = jobIdIn(line).value_or(0);
    if (id > 0) return {.result = SubmitResult::Accepted, .job = std::to_string(id)};
  }
  return {.result = SubmitResult::Unknown, .error = "sbatch printed no job id"};
}

Strings expandHostList(const std::string& list) {
  Strings hosts;
  std::string host;
  bool inBrackets = false;
  for (const char c : list + ",") {
    if (c == '[' || c == ']') inBrackets = c == '[';
    if (c == ',' && !inBrackets) {
      expandHost(std::exchange(host, ""), hosts, 0);
    } else {
      host += c;
    }
  }
  return hosts;
}

}  // namespace sweepd::slurm
