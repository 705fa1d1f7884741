#include "recipes/results/throughput.hpp"

#include <cmath>

#include "recipes/base/format.hpp"
#include "recipes/results/client_files.hpp"
#include "recipes/results/energy.hpp"
#include "recipes/results/plausibility.hpp"

namespace sweepd {
namespace {

constexpr double kFixedFailureShare = 0.05;
constexpr double kAgenticFailureShare = 0.10;
constexpr auto kProcessedPrefix = "agg_";

void checkRequests(double succeeded, double failed, double allowedShare) {
  if (succeeded == 0) throw InvalidResult("no request succeeded");
  const double sent = succeeded + failed;
  if (failed <= allowedShare * sent + 1e-9) return;
  throw InvalidResult(
      fmt::format("{} of {} requests failed, above the limit of {}%", std::llround(failed),
                  std::llround(sent), std::lround(allowedShare * 100)),
      Blame::Transient);
}

double positiveOutput(const Json& value, const std::string& name) {
  if (value.is_number() && value.get<double>() > 0) return value;
  const std::string found = value.is_null() ? "missing" : dump(value);
  throw InvalidResult("the result has no output: `" + name + "` is " + found);
}

/// All GPUs count for a role that has none of its own.
double gpusOfRole(const Row& row, WorkerRole role) {
  const int64_t own = row.shape(role).gpus();
  return static_cast<double>(own > 0 ? own : row.gpus());
}

/// InferenceX publishes times in seconds, and each time per token also as tokens per second.
void addLatencies(Json& published, const Json& raw) {
  for (const auto& [key, value] : raw.items()) {
    if (!value.is_number()) continue;
    const double milliseconds = value;
    const std::string name = replaceAll(key, "_ms", "");
    if (key.ends_with("ms")) published[name] = milliseconds / 1000;
    if (mentions(key, "tpot") && milliseconds != 0) {
      published[replaceAll(name, "tpot", "intvty")] = 1000 / milliseconds;
    }
  }
}

Measurement fromServingBenchmark(const Row& row, int64_t conc, const Json& raw) {
  requireSoundFigures(raw);
  const double completed = numberOf(raw, "completed").value_or(0);
  const double unanswered = numberOf(raw, "num_prompts").value_or(0) - completed;
  const double failed = std::max(numberOf(raw, "failed").value_or(0), unanswered);
  checkRequests(completed, failed, row.isAgentic() ? kAgenticFailureShare : kFixedFailureShare);
  const auto positive = [&](const char* name) { return positiveOutput(field(raw, name), name); };
  positive("total_output_tokens");
  const double output = positive("output_throughput");
  const double total = positive("total_token_throughput");
  requirePossibleRaw(raw, conc);

  Json published = describePoint(row, conc);
  if (field(raw, "model_id").is_string()) published["model"] = raw.at("model_id");
  if (field(raw, "client").is_string()) published["client"] = raw.at("client");
  published["tput_per_gpu"] = total / static_cast<double>(row.gpus());
  published["output_tput_per_gpu"] = output / gpusOfRole(row, WorkerRole::Decode);
  published["input_tput_per_gpu"] = (total - output) / gpusOfRole(row, WorkerRole::Prefill);
  addLatencies(published, raw);
  return Measurement(std::move(published));
}

/// An agentic client writes the published row itself.
bool isTraceReplay(const Json& result) { return result.contains("num_requests_successful"); }

void requireKindOfRow(const Row& row, const Json& result) {
  if (isTraceReplay(result) && !row.isAgentic()) {
    throw InvalidResult(
        "the result has `num_requests_successful`, so it is of an agentic run, and this point has "
        "fixed lengths");
  }
}

Measurement fromTraceReplay(const Row& row, const Json& result) {
  requireKindOfRow(row, result);
  requireSoundFigures(result);
  checkRequests(numberOf(result, "num_requests_successful").value_or(0),
                numberOf(field(result, "request_accounting"), "records_error_dropped").value_or(0),
                kAgenticFailureShare);
  positiveOutput(dig(result, {"request_metrics", "throughput", "output", "tokens_per_second"}),
                 "request_metrics.throughput.output.tokens_per_second");
  return Measurement(result);
}

int64_t measuredConcurrency(const Row& row, const ResultFile& file, const Json& result) {
  auto asked = row.concurrencies();
  if (file.conc) asked = {*file.conc};
  const int64_t unlessStated = asked.size() == 1 ? asked[0] : 0;
  const char* key = isTraceReplay(result) ? "conc" : "max_concurrency";
  const Json& stated = field(result, key);
  const int64_t conc =
      std::llround(numberOf(result, key).value_or(static_cast<double>(unlessStated)));
  if (!stated.is_null() && stated != conc) {
    throw InvalidResult(fmt::format("`{}` is {}, which is not a whole number", key, dump(stated)));
  }
  if (contains(asked, conc)) return conc;
  throw InvalidResult(
      fmt::format("{} was measured at concurrency {} (`{}`), which this run did not ask for",
                  file.name, conc, key));
}

const ResultFile* processedFile(const ResultFile& raw, const std::vector<ResultFile>& files) {
  const auto found = std::ranges::find_if(files, [&](const ResultFile& file) {
    return file.name == kProcessedPrefix + raw.name && file.conc == raw.conc;
  });
  return found == files.end() ? nullptr : &*found;
}

/// The figures of the revision's own processor stand.
void addPower(Measurement& measurement, const Row& row, const Json& raw, const ResultFile& source,
              const std::vector<ResultFile>& files) {
  const auto file = std::ranges::find_if(files, [&](const ResultFile& any) {
    return any.name == kEnergyLogName && any.conc == source.conc;
  });
  if (file == files.end() || measurement.hasPowerFigures() || measurement.hasValidPower()) return;
  if (const auto log = wire::parse<EnergyLog>(file->text))
    measurement.addFields(powerFields(*log, raw, row));
}

std::map<int64_t, Measurement> measurementsByConcurrency(const Row& row,
                                                         const std::vector<ResultFile>& files) {
  std::map<int64_t, Measurement> measurements;
  for (const auto& file : files) {
    if (file.name.starts_with(kProcessedPrefix) || file.name == kEnergyLogName) continue;
    const Json result = readClientFile(file);
    const int64_t conc = measuredConcurrency(row, file, result);
    if (measurements.contains(conc)) {
      throw InvalidResult(fmt::format("two result files claim concurrency {}", conc));
    }
    Measurement measurement = isTraceReplay(result) ? fromTraceReplay(row, result)
                                                    : fromServingBenchmark(row, conc, result);
    requirePossibleRow(measurement.json(), conc, file.name);
    Strings doubts = doubtsAbout(result, row, conc);
    if (const ResultFile* processed = processedFile(file, files)) {
      const Measurement fromRaw =
          std::exchange(measurement, Measurement(parseResultFile(*processed)));
      append(doubts, doubtsAboutProcessed(measurement.json(), fromRaw.json(), row));
      requireKindOfRow(row, measurement.json());
      requirePossibleRow(measurement.json(), conc, processed->name);
    }
    measurement.omitBulk();
    addPower(measurement, row, result, file, files);
    if (isTrue(result, "simulated")) {
      measurement.markSimulated();
    } else {
      measurement.markDoubts(doubts);
    }
    if (row.requiresPower() && !measurement.hasValidPower()) {
      throw InvalidResult("`require-power` is set, and the result has no valid power measurement");
    }
    measurements.emplace(conc, std::move(measurement));
  }
  return measurements;
}

}  // namespace

Judgement judgeThroughput(const Row& row, const std::vector<ResultFile>& files) {
  try {
    auto byConcurrency = measurementsByConcurrency(row, files);
    for (const int64_t conc : row.concurrencies()) {
      if (byConcurrency.contains(conc)) continue;
      throw InvalidResult(
          fmt::format("the run left no $RESULT_FILENAME.json for concurrency {}", conc));
    }
    Measurements measurements;
    for (auto& [conc, measurement] : byConcurrency) measurements.push_back(std::move(measurement));
    return measurements;
  } catch (const InvalidResult& invalid) {
    return invalid.as(Cause::RequestsFailed);
  }
}

}  // namespace sweepd
