#include "cluster/site/slurm.hpp"

#include <set>
#include <sstream>

namespace sweepd {

bool Job::ended() const {
  static const std::set<std::string> final{"COMPLETED", "CANCELLED", "FAILED",
                                           "TIMEOUT",   "NODE_FAIL", "PREEMPTED",
                                           "BOOT_FAIL", "DEADLINE",  "OUT_OF_MEMORY"};
  return final.contains(state);
}

bool Job::belongsTo(const std::string& runnerName, int64_t since) const {
  // Slurm's times are whole seconds.
  return !runnerName.empty() && (name == runnerName || name == "inferencex-" + runnerName) &&
         submittedAt >= since / 1000 * 1000;
}

namespace slurm {
namespace {

// Names and reasons may hold any printable character.
constexpr char kSeparator = '\x1f';
constexpr int64_t kQueryDeadlineMs = 60'000;
// With a full queue sbatch retries for two minutes, and may then succeed.
constexpr int64_t kSubmitDeadlineMs = 150'000;
constexpr size_t kMaxHosts = 10'000;

int64_t numberIn(const std::string& text) {
  return std::clamp<int64_t>(std::strtoll(text.c_str(), nullptr, 10), 0, int64_t{1} << 40U);
}

void expandHost(const std::string& host, Strings& hosts, int depth) {
  const size_t open = host.find('[');
  const size_t close = host.find(']', open);
  if (close == std::string::npos || depth > 4) {
    if (!host.empty()) hosts.push_back(host);
    return;
  }
  std::istringstream ranges(host.substr(open + 1, close - open - 1));
  for (std::string range; std::getline(ranges, range, ',');) {
    const std::string first = range.substr(0, range.find('-'));
    for (int64_t n = numberIn(first);
         n <= numberIn(range.substr(range.find('-') + 1)) && hosts.size() < kMaxHosts; ++n) {
      std::string digits = std::to_string(n);
      digits.insert(0, first.size() - std::min(first.size(), digits.size()), '0');
      const size_t before = hosts.size();
      expandHost(host.substr(0, open) + digits + host.substr(close + 1), hosts, depth + 1);
      if (hosts.size() == before) return;
    }
  }
}

bool mentions(const std::string& text, std::initializer_list<const char*> phrases) {
  return std::ranges::any_of(
      phrases, [&](const char* phrase) { return text.find(phrase) != std::string::npos; });
}

}  // namespace

Strings expandHostList(const std::string& list) {
  Strings hosts;
  std::string host;
  bool inBrackets = false;
  for (const char c : list + ",") {
    inBrackets = c == '[' || (inBrackets && c != ']');
    if (c == ',' && !inBrackets) {
      expandHost(std::exchange(host, ""), hosts, 0);
    } else {
      host += c;
    }
  }
  return hosts;
}

Environment cleanEnvironment() {
  Environment environment = currentEnvironment();
  const std::set<std::string> needed{"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT"};
  Environment clean = withoutCredentials(environment);
  std::erase_if(clean, [](const auto& variable) {
    return std::ranges::any_of(
        std::array{"SBATCH_", "SQUEUE_", "SCANCEL_", "SINFO_", "SALLOC_", "SRUN_", "SLURM_",
                   "SLURMD_"},
        [&](const char* prefix) { return variable.first.starts_with(prefix); });
  });
  for (const auto& name : needed) {
    if (environment.contains(name)) clean[name] = environment[name];
  }
  return clean;
}

std::vector<Job> parseQueue(const std::string& listing) {
  std::vector<Job> jobs;
  std::istringstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    Strings cells;
    std::istringstream row(line);
    for (std::string cell; std::getline(row, cell, kSeparator);) cells.push_back(cell);
    if (cells.size() < 9 || numberIn(cells[0]) == 0) continue;
    jobs.push_back({cells[0], cells[1], cells[2], cells[3], expandHostList(cells[4]),
                    numberIn(cells[5]), numberIn(cells[6]) * 1000, numberIn(cells[7]) * 1000,
                    cells[8]});
    for (const auto* pattern : {"%j", "%A"}) {
      if (const size_t at = jobs.back().log.find(pattern); at != std::string::npos) {
        jobs.back().log.replace(at, 2, cells[0]);
      }
    }
  }
  return jobs;
}

std::vector<Job> listJobs() {
  std::string format;
  for (const auto* column : {"JobID", "Name", "State", "Reason", "NodeList", "NumNodes",
                             "SubmitTime", "StartTime", "STDOUT"}) {
    format += (format.empty() ? "" : ",") + std::string(column) + ":" + kSeparator;
  }
  Environment environment = cleanEnvironment();
  environment["SLURM_TIME_FORMAT"] = "%s";
  const Finished squeue =
      runCommand({{"squeue", "--noheader", "--all", "--me", "--states=all", "--Format=" + format},
                  environment},
                 kQueryDeadlineMs);
  if (!squeue.ok()) throw std::runtime_error("squeue: " + squeue.complaint());
  return parseQueue(squeue.output);
}

Receipt parseReceipt(const Finished& sbatch) {
  if (sbatch.ok()) {
    // Site wrappers print notices before the id.
    const std::string output = sbatch.output.substr(0, sbatch.output.find_last_not_of("\r\n ") + 1);
    const int64_t id = numberIn(output.substr(output.rfind('\n') + 1));
    return id > 0 ? Receipt{Acceptance::Accepted, std::to_string(id)}
                  : Receipt{Acceptance::Unknown, "", "sbatch printed no job id"};
  }
  Receipt receipt{Acceptance::Unknown, "", sbatch.complaint()};
  const std::string& text = sbatch.errors;
  if (sbatch.timedOut) return receipt;
  if (sbatch.code == 127 ||
      mentions(text, {"MaxSubmitJob", "SubmitJobsLimit", "Required partition not available",
                      "temporarily unable", "temporarily unavailable", "Unable to contact"})) {
    receipt.acceptance = Acceptance::Later;
  } else if (mentions(text, {"Invalid ", "invalid ", "nrecognized option",
                             "configuration is not available", "No partition specified",
                             "violates accounting", "too long", "Access/permission denied",
                             "not permitted", "specification invalid", "can not be satisfied",
                             "More processors requested", "time limit is invalid"}) &&
             !mentions(text, {"credential", "timed out"})) {
    receipt.acceptance = Acceptance::Rejected;
  }
  return receipt;
}

Strings sbatchArguments(const Submission& submission, const AttemptFolder& folder) {
  std::string log;
  for (const char c : folder.log().string()) log.append(c == '%' ? 2 : 1, c);
  Strings arguments = submission.sbatchArguments;
  // Ours come last, so that a pool's extra arguments cannot undo them.
  arguments.insert(arguments.end(),
                   {"--parsable", "--job-name=" + submission.spec.token, "--no-requeue",
                    "--open-mode=append", "--output=" + log, "--chdir=" + folder.path().string()});
  return arguments;
}

Receipt submit(const Submission& submission, const AttemptFolder& folder) {
  Strings arguments = sbatchArguments(submission, folder);
  arguments.insert(arguments.begin(), "sbatch");
  const std::string script = "#!/bin/sh\nexec " + shellQuote(submission.agent) + " run " +
                             shellQuote(folder.path().string()) + "\n";
  return parseReceipt(runCommand({arguments, cleanEnvironment()}, kSubmitDeadlineMs, script));
}

void cancel(const Job& job) {
  const Finished scancel =
      runCommand({{"scancel", "--name=" + job.name, job.id}, cleanEnvironment()}, kQueryDeadlineMs);
  if (!scancel.ok()) throw std::runtime_error("scancel: " + scancel.complaint());
}

}  // namespace slurm
}  // namespace sweepd
