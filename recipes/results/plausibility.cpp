#include "recipes/results/plausibility.hpp"

#include <cmath>
#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

/// Far above any real rate, time or count of one run.
constexpr double kLargestFigure = 1e13;
/// A client may round the two throughputs differently.
constexpr double kRoundingShare = 1e-3;

bool isStatistic(const std::string& key) {
  const std::string first = key.substr(0, key.find('_'));
  const bool isPercentile = first.size() > 1 && first[0] == 'p' &&
                            first.find_first_not_of("0123456789.", 1) == std::string::npos;
  return isPercentile || first == "mean" || first == "median" || first == "std";
}

bool areFarApart(double a, double b) { return a > 2 * b || b > 2 * a; }

bool isFigure(const std::string& key) {
  static const Strings counts = words(
      "completed failed num_prompts duration total_input_tokens total_output_tokens "
      "num_requests_total num_requests_successful tokens_per_second duration_seconds");
  // One over a deviation means nothing, and is infinite for a single request.
  if (key == "std_intvty") return false;
  return isStatistic(key) || key.ends_with("throughput") || mentions("_" + key, "_tput_") ||
         contains(counts, key);
}

void requireSoundMembers(const Json& object, const std::string& path) {
  if (!object.is_object()) return;
  for (const auto& [key, value] : object.items()) {
    if (value.is_null() || value.is_structured() || !isFigure(key)) continue;
    if (!value.is_number()) {
      throw InvalidResult(
          fmt::format("`{}{}` is {}, which is not a number", path, key, dump(value)));
    }
    const double figure = value;
    if (figure >= 0 && figure <= kLargestFigure) continue;
    throw InvalidResult(fmt::format("`{}{}` is {}, which no run can measure", path, key,
                                    std::isnan(figure) ? "NaN or infinite" : dump(value)));
  }
}

void requireSoundTree(const Json& object, const std::string& path) {
  requireSoundMembers(object, path);
  if (!object.is_object()) return;
  for (const auto& [key, value] : object.items()) requireSoundTree(value, path + key + ".");
}

void requireAtMost(const Json& object, const char* lesser, const char* greater, double slack = 0) {
  const auto small = numberOf(object, lesser);
  const auto large = numberOf(object, greater);
  if (!small || !large || *small <= *large * (1 + slack)) return;
  throw InvalidResult(
      fmt::format("`{}` is {}, above `{}`, which is {}", lesser, *small, greater, *large));
}

double requestsSent(const Json& result) {
  const double counted =
      numberOf(result, "completed").value_or(0) + numberOf(result, "failed").value_or(0);
  return std::max({counted, numberOf(result, "num_prompts").value_or(0),
                   numberOf(result, "num_requests_total").value_or(0),
                   numberOf(result, "num_requests_successful").value_or(0)});
}

/// Servers are often given a folder or an alias, which says nothing.
bool namesAnotherModel(const std::string& reported, const Row& row) {
  if (reported.empty() || reported.starts_with('/') || reported.starts_with('.')) return false;
  const auto lastPartOf = [](const std::string& id) {
    return lowercase(id.substr(id.rfind('/') + 1));
  };
  const std::string theirs = lastPartOf(reported);
  const std::string ours = lastPartOf(row.model());
  if (contains(reported, '/')) return theirs != ours;
  return !mentions(ours, theirs) && !mentions(theirs, ours) &&
         !theirs.starts_with(lowercase(row.modelPrefix()));
}

}  // namespace

void requireSoundFigures(const Json& result) { requireSoundMembers(result, ""); }

void requirePossibleRaw(const Json& raw, int64_t conc) {
  const double ended = numberOf(raw, "completed").value_or(0) + numberOf(raw, "failed").value_or(0);
  requireAtMost({{"completed + failed", ended}, {"num_prompts", field(raw, "num_prompts")}},
                "completed + failed", "num_prompts");
  requireAtMost(raw, "output_throughput", "total_token_throughput", kRoundingShare);
  // A file that says none of this may count in a way of its own, and is only doubted.
  const bool describesItsLoad =
      numberOf(raw, "max_concurrency") || numberOf(raw, "num_prompts") || raw.contains("client");
  if (describesItsLoad && requestsSent(raw) < static_cast<double>(conc)) {
    throw InvalidResult(
        fmt::format("`completed` is {}, and so few requests cannot reach concurrency {}",
                    textOf(raw, "completed"), conc));
  }
}

void requirePossibleRow(const Json& published, int64_t conc, const std::string& file) {
  if (!(Measurement(published).throughputPerGpu() > 0.0) &&
      !(numberOf(published, "num_requests_successful") > 0.0)) {
    throw InvalidResult(file + " has no `tput_per_gpu` above 0");
  }
  if (field(published, "conc") != conc && published.contains("conc")) {
    throw InvalidResult(fmt::format("`conc` in {} is {}, and the run's was {}", file,
                                    dump(published.at("conc")), conc));
  }
  requireSoundFigures(published);
  requireAtMost(published, "num_requests_successful", "num_requests_total");
  for (const std::string part : {"latency", "throughput"}) {
    requireSoundTree(dig(published, {"request_metrics", part}), "request_metrics." + part + ".");
  }
  const Json& rates = dig(published, {"request_metrics", "throughput"});
  const Json both{{"throughput.output", dig(rates, {"output", "tokens_per_second"})},
                  {"throughput.total", dig(rates, {"total", "tokens_per_second"})}};
  requireAtMost(both, "throughput.output", "throughput.total", kRoundingShare);
}

Strings doubtsAbout(const Json& result, const Row& row, int64_t conc) {
  Strings doubts;
  const std::string model = textOf(result, result.contains("model_id") ? "model_id" : "model");
  if (namesAnotherModel(model, row)) {
    doubts.push_back(fmt::format("the client measured the model {}, and the recipe names {}", model,
                                 row.model()));
  }
  if (requestsSent(result) < static_cast<double>(conc)) {
    doubts.push_back(
        fmt::format("it counts only {} requests at concurrency {}", requestsSent(result), conc));
  }
  // InferenceX draws lengths from 80% of the stated one upwards, and once drew them from 20%.
  for (const auto& [key, side, asked] :
       {std::tuple{"total_input_tokens", "input", row.inputLength()},
        std::tuple{"total_output_tokens", "output", row.outputLength()}}) {
    const auto total = numberOf(result, key);
    if (!total || asked == 0) continue;
    const double each = *total / numberOf(result, "completed").value_or(1);
    if (2 * each >= static_cast<double>(asked) && each <= 2 * static_cast<double>(asked)) continue;
    doubts.push_back(fmt::format("a request had {:.0f} {} tokens, and the recipe asks for {}", each,
                                 side, asked));
  }
  const double seconds = numberOf(result, "duration").value_or(0);
  const double counted = numberOf(result, "total_output_tokens").value_or(0);
  const auto input = numberOf(result, "total_input_tokens");
  const auto misses = [&](const char* rate, double tokens) {
    return seconds > 0 && areFarApart(numberOf(result, rate).value_or(0) * seconds, tokens);
  };
  if (misses("output_throughput", counted)) {
    doubts.emplace_back("`output_throughput` is far from `total_output_tokens` over `duration`");
  } else if (input && misses("total_token_throughput", *input + counted)) {
    doubts.emplace_back("`total_token_throughput` is far from all tokens over `duration`");
  }
  return doubts;
}

Strings doubtsAboutProcessed(const Json& processed, const Json& fromRaw, const Row& row) {
  Strings doubts;
  const std::string model = textOf(processed, "model");
  if (model != textOf(fromRaw, "model") && namesAnotherModel(model, row)) {
    doubts.push_back(fmt::format("the processed row is of the model {}, and the recipe names {}",
                                 model, row.model()));
  }
  for (const auto* key : {"tput_per_gpu", "output_tput_per_gpu"}) {
    const auto theirs = numberOf(processed, key);
    const auto ours = numberOf(fromRaw, key);
    if (!theirs || !ours || !areFarApart(*theirs, *ours)) continue;
    doubts.push_back(
        fmt::format("`{}` is {:.1f}, and the client's file gives {:.1f}", key, *theirs, *ours));
  }
  return doubts;
}

}  // namespace sweepd
