#include "api/export/eval_rows.hpp"

#include <algorithm>

#include "recipes/results/judgement.hpp"

namespace sweepd::ingest {
namespace {

struct Score {
  Json value;
  Json standardError;
};

/// Of the first filter whose name has one of the words.
Score exactMatchIn(const Json& metrics, const Strings& wordsOfFilter) {
  constexpr std::string_view kMetric = "exact_match,";
  for (const auto& [name, value] : metrics.items()) {
    if (!name.starts_with(kMetric)) continue;
    const std::string filter = name.substr(kMetric.size());
    if (std::ranges::none_of(wordsOfFilter,
                             [&](const std::string& word) { return mentions(filter, word); }))
      continue;
    const Json& error = field(metrics, "exact_match_stderr," + filter);
    return {value, error.is_number() ? error : Json()};
  }
  return {};
}

}  // namespace

Json evalMetadata(const Row& row, int64_t conc) {
  Json metadata = describePoint(row, conc);
  if (row.isMultinode()) {
    for (const std::string key : {"tp", "ep", "dp_attention"})
      metadata[key] = Json(field(metadata, "prefill_" + key));
    return metadata;
  }
  for (const std::string role : {"prefill_", "decode_"}) {
    for (const std::string key : {"tp", "ep", "dp_attention"})
      metadata[role + key] = Json(field(metadata, key));
    metadata[role + "num_workers"] = 1;
  }
  return metadata;
}

Json evalRows(const Json& metadata, const Json& results, const std::string& source) {
  Json point = metadata;
  point["model_prefix"] = textOf(metadata, "infmax_model_prefix");
  point.erase("infmax_model_prefix");
  std::string hardware = textOf(metadata, "hw");
  std::ranges::transform(hardware, hardware.begin(),
                         [](unsigned char c) { return std::toupper(c); });
  point["hw"] = hardware;

  Json rows = Json::array();
  for (const auto& [task, metrics] : field(results, "results").items()) {
    const Score strict = exactMatchIn(metrics, {"strict", "resolved"});
    const Score flexible = exactMatchIn(metrics, {"flex", "extract"});
    const bool isStrict = !strict.value.is_null();
    const Score chosen =
        isStrict ? strict : Score{field(metrics, "acc,none"), field(metrics, "acc_stderr,none")};
    Json row = point;
    row.update({{"task", task},
                {"em_strict", strict.value},
                {"em_strict_se", strict.standardError},
                {"em_flexible", flexible.value},
                {"em_flexible_se", flexible.standardError},
                {"n_eff", dig(results, {"n-samples", task, "effective"})},
                {"score", chosen.value},
                {"score_name", isStrict ? "em_strict" : "accuracy"},
                {"score_se", chosen.standardError},
                {"source", source}});
    rows.push_back(std::move(row));
  }
  return rows;
}

Json resultsFromScores(const Measurements& scores) {
  Json results;
  for (const auto& score : scores)
    results["results"][score.task()][score.metric()] = orNull(score.score());
  return results;
}

}  // namespace sweepd::ingest
