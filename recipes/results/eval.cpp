#include "recipes/results/eval.hpp"

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

constexpr double kDefaultEvalThreshold = 0.85;

/// Where an eval has several concurrencies, each file's name says which it is of.
bool isOfConcurrency(const ResultFile& file, int64_t conc, const Row& row) {
  constexpr std::string_view kMarker = "_conc";
  if (row.evalConcurrencies().size() == 1) return true;
  const size_t at = file.name.rfind(kMarker);
  return at != std::string::npos && leadingInteger(file.name.substr(at + kMarker.size())) == conc;
}

bool isScore(const std::string& metric) {
  return metric.starts_with("exact_match,") && !mentions(metric, "stderr");
}

std::string describeShortfall(const std::string& name, const Json& score, double threshold) {
  return name + " is " + dump(score) + ", below the threshold of " + textOf(threshold);
}

Measurements scoresIn(const Json& file, const Json& point, const EvalThresholds& thresholds) {
  Measurements scores;
  const Json& tasks = field(file, "results");
  if (!tasks.is_object()) return scores;
  for (const auto& [task, metrics] : tasks.items()) {
    if (!metrics.is_object()) continue;
    const double threshold = thresholds.of(task).value_or(kDefaultEvalThreshold);
    for (const auto& [metric, score] : metrics.items()) {
      if (!isScore(metric)) continue;
      if (score.is_number() && !(score.get<double>() <= 1)) {
        throw InvalidResult(fmt::format("{} {} is {}, and a score is at most 1", task, metric,
                                        score.get<double>()));
      }
      if (!score.is_number())
        throw InvalidResult(describeShortfall(task + " " + metric, score, threshold));
      Json published = point;
      published.update(
          {{"task", task}, {"metric", metric}, {"score", score}, {"threshold", threshold}});
      scores.emplace_back(std::move(published));
      if (isTrue(file, "simulated")) scores.back().markSimulated();
    }
  }
  return scores;
}

Measurements scoresAt(int64_t conc, const Row& row, const std::vector<ResultFile>& files,
                      const EvalThresholds& thresholds) {
  Measurements scores;
  for (const auto& file : files) {
    if (!isOfConcurrency(file, conc, row)) continue;
    append(scores, scoresIn(parseResultFile(file), describePoint(row, conc), thresholds));
  }
  if (!scores.empty()) return scores;
  throw InvalidResult(
      fmt::format("no results*.json holds an exact_match metric for concurrency {}", conc));
}

Failure failureOfLowScore(const Measurement& low, const Measurements& all) {
  Failure failure =
      InvalidResult(describeShortfall(low.task() + " " + low.metric(), field(low.json(), "score"),
                                      low.threshold().value_or(0)))
          .as(Cause::EvalFailed);
  for (const auto& score : all) failure.scores.push_back(score.json());
  return failure;
}

}  // namespace

EvalThresholds evalThresholds(const Catalog& catalog, const std::string& modelPrefix,
                              Problems& problems) {
  Json byTask = Json::object();
  for (const auto* path : {"utils/evals/thresholds.yaml", "infx/evals/thresholds.yaml"}) {
    const auto file = catalog.document(path, problems);
    if (!file) continue;
    const Json& defaults = field(*file, "default");
    const Json& ofModel = dig(*file, {"models", modelPrefix});
    if (defaults.is_object()) byTask.update(defaults);
    if (ofModel.is_object()) byTask.update(ofModel);
  }
  return EvalThresholds(std::move(byTask));
}

Judgement judgeEval(const Row& row, const std::vector<ResultFile>& files,
                    const EvalThresholds& thresholds) {
  try {
    Measurements scores;
    for (const int64_t conc : row.evalConcurrencies()) {
      append(scores, scoresAt(conc, row, files, thresholds));
    }
    const auto low = std::ranges::find_if(scores, &Measurement::isBelowThreshold);
    if (low != scores.end()) return failureOfLowScore(*low, scores);
    return scores;
  } catch (const InvalidResult& invalid) {
    return invalid.as(Cause::EvalFailed);
  }
}

bool reachThresholds(const Measurements& scores, const EvalThresholds& thresholds) {
  return std::ranges::all_of(scores, [&](const Measurement& measured) {
    const auto today = thresholds.of(measured.task());
    return measured.score() >= (today ? today : measured.threshold());
  });
}

}  // namespace sweepd
