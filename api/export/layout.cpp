#include "api/export/layout.hpp"

#include <set>

#include "api/commands/refusal.hpp"
#include "api/export/eval_rows.hpp"
#include "api/views/results.hpp"
#include "recipes/base/format.hpp"
#include "recipes/launch/environment.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd::ingest {
namespace {

constexpr auto kJobLog = "job.log";

void requireExportable(const Sweep& sweep) {
  const auto refuse = [&](const char* reason) {
    throw Refusal(Status::Conflict, fmt::format("sweep {} {}", sweep.id, reason));
  };
  if (sweep.isActive()) refuse("is not finished");
  if (sweep.status.simulated) refuse("has simulated results, which are never exported");
  if (sweep.spec.request.isExperiment())
    refuse("is an experiment, whose results are never exported");
  if (sweep.spec.scope == SweepScope::AgentxFast)
    refuse("is agentx-fast, a smoke test whose results are never exported");
}

std::string baseNameOf(const std::string& path) { return path.substr(path.rfind('/') + 1); }

/// `h200` for `cluster:h200-dgxc`.
std::string gpuNameOf(const Row& row) {
  const std::string runner = row.runner();
  const std::string label = runner.substr(runner.find(':') + 1);
  return label.substr(0, label.find('-'));
}

class Exporter {
 public:
  explicit Exporter(Context& context) : context_(context) {}

  void addPoint(PointId id) {
    const auto results =
        context_.readers.read([&](Database& db) { return views::readResults(db, std::array{id}); });
    if (results.front().point.spec.kind == PointKind::Eval) return addEval(results);
    for (const auto& result : results) addThroughput(result);
  }

  void addRunStatistics(const Sweep& sweep) {
    Json statistics = Json::object();
    context_.readers.read([&](Database& db) {
      std::set<AttemptId> counted;
      for (const auto& point : store::listPoints(db, {.sweep = sweep.id})) {
        for (const auto& attempt : store::attemptsOf(db, point.measuredBy())) {
          const bool ran = attempt.prerequisite() == nullptr && attempt.status.startedAt;
          if (!ran || !counted.insert(attempt.id).second) continue;
          Json& ofGpu = statistics[gpuNameOf(point.spec.row)];
          ofGpu = {{"n_success", integerOf(ofGpu, "n_success") + (attempt.hasAllResults() ? 1 : 0)},
                   {"total", integerOf(ofGpu, "total") + 1}};
        }
      }
      return true;
    });
    addJson("run-stats/run_stats.json", statistics);
  }

  void addJson(std::string path, const Json& value) {
    files_.push_back({std::move(path), dump(value, 2) + "\n"});
  }

  std::vector<ExportedFile> finish() && {
    addJson("results_bmk/agg_bmk.json", throughputRows_);
    if (!evalRows_.empty()) addJson("eval_results_all/agg_eval_all.json", evalRows_);
    return std::move(files_);
  }

 private:
  /// Names the folders of one row, and holds the files of the attempt that measured it.
  struct Job {
    std::string stem;
    Slot slot;
    Attempt attempt;
    std::vector<AttemptFile> files;
  };

  Job jobOf(const views::PointResult& result) {
    const Measurement& median = result.measurement();
    const auto run = std::ranges::find_if(
        result.runs, [&](const views::Run& any) { return &any.measurement == &median; });
    Job job{.slot = run->slot, .attempt = context_.readers.read([&](Database& db) {
              return db.get(run->slot.attempt);
            })};
    if (job.attempt.files.keptBytes != 0) job.files = context_.files.list(job.attempt);
    const Point& point = result.point;
    job.stem = fmt::format("{}_point{}_conc{}",
                           resultStem(point.spec.row, replaceUnless(point.routing.sku, "-", '_')),
                           point.id, median.concurrency().value_or(point.spec.conc));
    return job;
  }

  void addFile(std::string path, const Job& job, const AttemptFile& file) {
    files_.push_back({.path = std::move(path), .attempt = job.attempt, .file = file});
  }

  /// A script's own server log, or else the job's, which has every service's output.
  void addServerLog(const Job& job) {
    auto log = std::ranges::find_if(
        job.files, [](const AttemptFile& any) { return baseNameOf(any.name) == "server.log"; });
    if (log == job.files.end()) log = std::ranges::find(job.files, kJobLog, &AttemptFile::name);
    if (log != job.files.end()) addFile("server_logs_" + job.stem + "/server.log", job, *log);
  }

  void addThroughput(const views::PointResult& result) {
    const Json row =
        context_.readers.read([&](Database& db) { return views::results(db, {result}, {}).at(0); });
    throughputRows_.push_back(row);
    const Job job = jobOf(result);
    addServerLog(job);
    if (!result.point.spec.row.isAgentic())
      return addJson(fmt::format("bmk_{0}/agg_{0}.json", job.stem), row);

    addJson(fmt::format("bmk_agentic_{0}/{0}.json", job.stem), row);
    const std::string ownFolder = fmt::format("/conc_{}/", textOf(row, "conc"));
    for (const auto& file : job.files) {
      const bool isOfThisRun = !mentions(file.name, "/conc_") || mentions(file.name, ownFolder);
      if (isOfThisRun && file.name.ends_with("/aiperf_artifacts/" + baseNameOf(file.name))) {
        addFile("agentic_" + job.stem + "/aiperf_artifacts/" + baseNameOf(file.name), job, file);
      }
    }
  }

  /// lm-eval's own file for these scores, which also has their standard errors.
  Json resultsFileOf(const Job& job, const Measurements& scores) {
    for (const auto& file : job.files) {
      if (!file.name.starts_with(fmt::format("results/{}/", job.slot.index))) continue;
      const auto part =
          context_.files.read(job.attempt, file.name, 0, file.size).value_or(AttemptFilePart());
      Json content = wire::parse<Json>(part.bytes).value_or(Json());
      const auto isInFile = [&](const Measurement& score) {
        return numberOf(dig(content, {"results", score.task()}), score.metric()) == score.score();
      };
      if (std::ranges::all_of(scores, isInFile)) return content;
    }
    return resultsFromScores(scores);
  }

  void addEval(const std::vector<views::PointResult>& results) {
    const Row& row = results.front().point.spec.row;
    for (const int64_t conc : row.evalConcurrencies()) {
      const auto isAtConc = [&](const views::PointResult& any) {
        return any.measurement().concurrency() == conc;
      };
      const auto first = std::ranges::find_if(results, isAtConc);
      if (first == results.end()) continue;
      Measurements scores;
      for (const auto& result : results) {
        if (isAtConc(result)) scores.push_back(result.measurement());
      }
      const Job job = jobOf(*first);
      const std::string folder = "eval_" + job.stem + "/";
      const Json metadata = evalMetadata(row, conc);
      const Json content = resultsFileOf(job, scores);
      addJson(folder + "meta_env.json", metadata);
      addJson(folder + "results_sweepd.json", content);
      for (const auto& each : evalRows(metadata, content, folder + "results_sweepd.json"))
        evalRows_.push_back(each);
      for (const auto& file : job.files) {
        const bool isOfThisRun = row.evalConcurrencies().size() == 1 ||
                                 mentions(file.name, fmt::format("_conc{}.", conc));
        if (isOfThisRun && globMatch("samples_*.jsonl", baseNameOf(file.name)))
          addFile(folder + baseNameOf(file.name), job, file);
      }
    }
  }

  Context& context_;
  std::vector<ExportedFile> files_;
  Json throughputRows_ = Json::array();
  Json evalRows_ = Json::array();
};

}  // namespace

std::vector<ExportedFile> exportSweep(Context& context, SweepId id) {
  const Sweep sweep = context.readers.read([&](Database& db) { return findOrRefuse(db, id); });
  requireExportable(sweep);
  Exporter exporter(context);
  for (const PointId point : context.readers.read(
           [&](Database& db) { return store::pointsWithResults(db, id, std::nullopt); }))
    exporter.addPoint(point);
  exporter.addRunStatistics(sweep);
  exporter.addJson("changelog-metadata/changelog_metadata.json", context.sweeps.changelogOf(sweep));
  return std::move(exporter).finish();
}

}  // namespace sweepd::ingest
