#pragma once

#include "recipes/catalog/catalog.hpp"

namespace sweepd {

struct ResultFile {
  std::string name;
  int64_t conc = 0;  ///< that of the run which left it, or 0 when one run served several
  std::string text;
};

/// Either rows to publish, or why there are none.
struct Judgement {
  std::vector<Json> rows;
  std::string cause;  ///< empty when valid
  std::string blame;
  std::string reason;
};

/// Validates a client's files and gives InferenceX's published row for each concurrency of `row`.
/// A processed `agg_` file is published as it is, once its raw file has passed.
Judgement judgeThroughput(const Json& row, const std::vector<ResultFile>& files);

/// The repository's thresholds for one model, by task.
Json evalThresholds(const Catalog& catalog, const std::string& modelPrefix, Problems& problems);
/// Judges lm-eval's files and gives one row for each metric.
Judgement judgeEval(const Json& row, const std::vector<ResultFile>& files, const Json& thresholds);

/// Total tokens per second per GPU, and tokens per second per user, of a published row of either
/// form.
std::optional<double> throughputPerGpu(const Json& published);
std::optional<double> interactivity(const Json& published);

/// Nested keys become dotted columns. No cell can start a spreadsheet formula.
std::string toCsv(const Json& rows);

}  // namespace sweepd
