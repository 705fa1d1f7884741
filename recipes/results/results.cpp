#include "recipes/results/results.hpp"

#include "recipes/row/row.hpp"

namespace sweepd {
namespace {

constexpr double kFixedFailureShare = 0.05;
constexpr double kAgenticFailureShare = 0.10;
constexpr double kDefaultThreshold = 0.85;

/// Ends a judgement early.
struct Invalid : std::runtime_error {
  explicit Invalid(const std::string& reason, std::string whose = "recipe")
      : std::runtime_error(reason), blame(std::move(whose)) {}
  std::string blame;
};

/// Python writes NaN and Infinity, which JSON lacks.
Json parseResult(const ResultFile& file) {
  const std::string_view text = file.text;
  std::string clean;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    size_t special = 0;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!quoted && text.substr(i).starts_with(word)) special = word.size();
    }
    if (special > 0) {
      clean += "null";
      i += special - 1;
      continue;
    }
    clean += text[i];
    if (quoted && text[i] == '\\' && i + 1 < text.size()) {
      clean += text[++i];
    } else if (text[i] == '"') {
      quoted = !quoted;
    }
  }
  try {
    Json result = parseJson(clean);
    if (result.is_object()) return result;
  } catch (const InputError& error) {
    throw Invalid(file.name + ": " + error.what());
  }
  throw Invalid(file.name + " is not a JSON object");
}

std::optional<double> numberIn(const Json& value) {
  return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

void checkRequests(double succeeded, double failed, double allowedShare) {
  if (!(succeeded > 0)) throw Invalid("no request succeeded");
  if (failed > allowedShare * (succeeded + failed) + 1e-9) {
    throw Invalid(textOf(std::llround(failed)) + " of " + textOf(std::llround(succeeded + failed)) +
                      " requests failed, above the limit of " +
                      textOf(std::lround(allowedShare * 100)) + "%",
                  "transient");
  }
}

void checkPositive(const Json& value, const std::string& name) {
  if (!(numberIn(value).value_or(0) > 0)) {
    throw Invalid("the result has no output: `" + name + "` is " +
                  (value.is_null() ? "missing" : dump(value)));
  }
}

void addTopology(Json& published, const Json& row) {
  published["is_multinode"] = isMultinode(row);
  const auto describe = [&](const std::string& prefix, const Json& shape, bool used) {
    for (const std::string key : {"tp", "pp", "dcp-size", "pcp-size", "ep"}) {
      published[prefix + replaceAll(key, "-", "_")] =
          used ? shape[key] : Json(key == "tp" || key == "ep" ? 0 : 1);
    }
    published[prefix + "dp_attention"] = textOf(shape, "dp-attn");
  };
  if (!isMultinode(row)) return describe("", row, true);
  for (const std::string role : {"prefill", "decode"}) {
    describe(role + "_", row[role], roleGpus(row, role) > 0);
    published[role + "_num_workers"] = row[role]["num-worker"];
  }
  for (const std::string role : {"prefill", "decode"}) {
    published["num_" + role + "_gpu"] = roleGpus(row, role);
    if (row[role].contains("hardware")) published[role + "_hw"] = row[role]["hardware"];
  }
}

Json describePoint(const Json& row, int64_t conc, const Json& model) {
  Json published{{"hw", row["runner"]},
                 {"conc", conc},
                 {"image", row["image"]},
                 {"model", model.is_string() ? model : row["model"]},
                 {"infmax_model_prefix", row["model-prefix"]},
                 {"framework", row["framework"]},
                 {"precision", row["precision"]},
                 {"spec_decoding", row["spec-decoding"]},
                 {"disagg", isTrue(row, "disagg")},
                 {"recipe_fingerprint", textOf(row, "recipe-fingerprint")},
                 {"isl", integerOf(row, "isl")},
                 {"osl", integerOf(row, "osl")}};
  for (const std::string key :
       {"router", "kv-p2p-transfer", "scenario-type", "kv-offloading", "kv-offload-backend"}) {
    if (row.contains(key)) published[replaceAll(key, "-", "_")] = row[key];
  }
  addTopology(published, row);
  return published;
}

Json publishRaw(const Json& row, int64_t conc, const Json& raw) {
  const double completed = numberIn(field(raw, "completed")).value_or(0);
  const double failed = std::max(numberIn(field(raw, "failed")).value_or(0),
                                 numberIn(field(raw, "num_prompts")).value_or(0) - completed);
  checkRequests(completed, failed, isAgentic(row) ? kAgenticFailureShare : kFixedFailureShare);
  for (const auto* name : {"total_output_tokens", "output_throughput", "total_token_throughput"}) {
    checkPositive(field(raw, name), name);
  }
  Json published = describePoint(row, conc, field(raw, "model_id"));
  const double total = raw["total_token_throughput"];
  const double output = raw["output_throughput"];
  const auto gpus = [&](std::string_view role) {
    return static_cast<double>(roleGpus(row, role) > 0 ? roleGpus(row, role) : rowGpus(row));
  };
  published["tput_per_gpu"] = total / static_cast<double>(rowGpus(row));
  published["output_tput_per_gpu"] = output / gpus("decode");
  published["input_tput_per_gpu"] = (total - output) / gpus("prefill");
  for (const auto& [key, value] : raw.items()) {
    if (!value.is_number()) continue;
    const std::string name = replaceAll(key, "_ms", "");
    if (key.ends_with("ms")) {
      published[name] = value.get<double>() / 1000;
    }
    if (key.find("tpot") != std::string::npos && value != 0) {
      published[replaceAll(name, "tpot", "intvty")] = 1000 / value.get<double>();
    }
  }
  return published;
}

Json checkReplay(const Json& published) {
  checkRequests(
      numberIn(field(published, "num_requests_successful")).value_or(0),
      numberIn(dig(published, {"request_accounting", "records_error_dropped"})).value_or(0),
      kAgenticFailureShare);
  checkPositive(dig(published, {"request_metrics", "throughput", "output", "tokens_per_second"}),
                "request_metrics.throughput.output.tokens_per_second");
  return published;
}

std::map<int64_t, Json> publishFiles(const Json& row, const std::vector<ResultFile>& files) {
  const auto wanted = concurrencies(row);
  std::map<int64_t, Json> published;
  for (const auto& file : files) {
    if (file.name.starts_with("agg_")) continue;
    const Json result = parseResult(file);
    const bool replay = result.contains("num_requests_successful");
    const int64_t expected = file.conc == 0 && wanted.size() == 1 ? wanted[0] : file.conc;
    const int64_t conc = integerOf(result, replay ? "conc" : "max_concurrency", expected);
    if (expected != 0 ? conc != expected : !contains(wanted, conc)) {
      throw Invalid(file.name + " was measured at concurrency " + std::to_string(conc) +
                    ", which this run did not ask for");
    }
    if (published.contains(conc)) {
      throw Invalid("two result files claim concurrency " + std::to_string(conc));
    }
    Json& entry = published[conc] = replay ? checkReplay(result) : publishRaw(row, conc, result);
    for (const auto& processed : files) {
      if (processed.name == "agg_" + file.name && processed.conc == file.conc) {
        entry = parseResult(processed);
      }
    }
    if (isTrue(result, "simulated")) entry["simulated"] = true;
    if (isTrue(row, "require-power") && integerOf(entry, "power_valid") != 1 &&
        !isTrue(entry, "power_valid")) {
      throw Invalid("`require-power` is set, and the result has no valid power measurement");
    }
  }
  return published;
}

int64_t evalFileConcurrency(const std::string& name, const std::vector<int64_t>& wanted) {
  if (wanted.size() == 1) return wanted[0];
  const size_t at = name.rfind("_conc");
  return at == std::string::npos ? 0 : std::strtoll(name.c_str() + at + 5, nullptr, 10);
}

void scoreFile(const Json& row, int64_t conc, const Json& file, const Json& thresholds,
               std::vector<Json>& rows) {
  if (!field(file, "results").is_object()) return;
  for (const auto& [task, metrics] : file["results"].items()) {
    if (!metrics.is_object()) continue;
    for (const auto& [metric, score] : metrics.items()) {
      if (!metric.starts_with("exact_match,") || metric.find("stderr") != std::string::npos) {
        continue;
      }
      const double threshold = numberIn(field(thresholds, task)).value_or(kDefaultThreshold);
      if (!score.is_number() || score < threshold) {
        throw Invalid(task + " " + metric + " is " + dump(score) + ", below the threshold of " +
                      textOf(threshold));
      }
      Json& scored = rows.emplace_back(describePoint(row, conc, {}));
      scored.update(
          {{"task", task}, {"metric", metric}, {"score", score}, {"threshold", threshold}});
      if (isTrue(file, "simulated")) scored["simulated"] = true;
    }
  }
}

void flatten(const Json& value, const std::string& path, std::map<std::string, const Json*>& cells,
             Strings& columns, std::set<std::string>& known) {
  if (value.is_object()) {
    for (const auto& [key, member] : value.items()) {
      flatten(member, path.empty() ? key : path + "." + key, cells, columns, known);
    }
    return;
  }
  cells[path] = &value;
  if (known.insert(path).second) columns.push_back(path);
}

std::string csvCell(const Json& value) {
  std::string text = textOf(value);
  const std::string_view start = trim(text);
  if (!value.is_number() && !text.empty() &&
      (text[0] == '\t' || text[0] == '\r' ||
       (!start.empty() && contains(std::string_view("=+-@"), start[0])))) {
    text.insert(0, "'");
  }
  return text.find_first_of(",\"\r\n") == std::string::npos
             ? text
             : "\"" + replaceAll(text, "\"", "\"\"") + "\"";
}

}  // namespace

Judgement judgeThroughput(const Json& row, const std::vector<ResultFile>& files) {
  try {
    auto published = publishFiles(row, files);
    Judgement judgement;
    for (const int64_t conc : concurrencies(row)) {
      if (!published.contains(conc)) {
        throw Invalid("the run left no $RESULT_FILENAME.json for concurrency " +
                      std::to_string(conc));
      }
    }
    for (auto& [conc, entry] : published) judgement.rows.push_back(std::move(entry));
    return judgement;
  } catch (const Invalid& invalid) {
    return {{}, "requests-failed", invalid.blame, invalid.what()};
  }
}

Json evalThresholds(const Catalog& catalog, const std::string& modelPrefix, Problems& problems) {
  Json thresholds = Json::object();
  for (const auto* path : {"utils/evals/thresholds.yaml", "infx/evals/thresholds.yaml"}) {
    const auto file = catalog.document(path, problems);
    if (!file) continue;
    for (const Json* level : {&field(*file, "default"), &dig(*file, {"models", modelPrefix})}) {
      if (level->is_object()) thresholds.update(*level);
    }
  }
  return thresholds;
}

Judgement judgeEval(const Json& row, const std::vector<ResultFile>& files, const Json& thresholds) {
  try {
    Judgement judgement;
    const auto wanted = evalConcurrencies(row);
    for (const int64_t conc : wanted) {
      const size_t before = judgement.rows.size();
      for (const auto& file : files) {
        if (evalFileConcurrency(file.name, wanted) == conc) {
          scoreFile(row, conc, parseResult(file), thresholds, judgement.rows);
        }
      }
      if (judgement.rows.size() == before) {
        throw Invalid("no results*.json holds an exact_match metric for concurrency " +
                      std::to_string(conc));
      }
    }
    return judgement;
  } catch (const Invalid& invalid) {
    return {{}, "eval-failed", invalid.blame, invalid.what()};
  }
}

std::optional<double> throughputPerGpu(const Json& published) {
  return numberIn(
      published.contains("tput_per_gpu")
          ? published["tput_per_gpu"]
          : dig(published, {"request_metrics", "throughput", "per_gpu", "total_tput_tps"}));
}

std::optional<double> interactivity(const Json& published) {
  return numberIn(published.contains("median_intvty")
                      ? published["median_intvty"]
                      : dig(published, {"request_metrics", "latency", "intvty", "p50"}));
}

std::string toCsv(const Json& rows) {
  Strings columns;
  std::set<std::string> known;
  std::vector<std::map<std::string, const Json*>> table;
  for (const auto& row : rows) flatten(row, "", table.emplace_back(), columns, known);
  if (columns.empty()) return "";
  Strings line;
  for (const auto& column : columns) line.push_back(csvCell(column));
  std::string csv = join(line, ",") + "\r\n";
  for (auto& cells : table) {
    line.clear();
    for (const auto& column : columns) {
      line.push_back(cells[column] == nullptr ? "" : csvCell(*cells[column]));
    }
    csv += join(line, ",") + "\r\n";
  }
  return csv;
}

}  // namespace sweepd
