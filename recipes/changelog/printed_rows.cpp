#include "recipes/changelog/printed_rows.hpp"

#include "recipes/base/format.hpp"
#include "recipes/matrix/matrix.hpp"
#include "recipes/yaml/fields.hpp"

namespace sweepd {
namespace {

constexpr size_t kMostErrors = 50;
constexpr int64_t kLargestCount = 100'000;

void checkSizes(Fields& block) {
  block.require({"tp"});
  for (const auto* key :
       {"tp", "pp", "ep", "dcp-size", "pcp-size", "dwdp-size", "gpus-per-worker"}) {
    block.positive(key, 4096);
  }
  block.flag("dp-attn");
}

void checkWorkers(Fields block) {
  checkSizes(block);
  block.require({"num-worker"});
  block.integer("num-worker", 1, 0, 4096);
  for (const auto& setting : block.texts("additional-settings")) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos || !isVariableName(setting.substr(0, equals))) {
      block.error("additional-settings", "write each as NAME=value");
    }
  }
}

void checkRowFields(Fields row) {
  row.require({"image", "model", "model-prefix", "precision", "framework", "runner", "conc"});
  for (const auto* key : {"image", "model", "model-prefix", "precision", "framework", "runner"}) {
    if (row.has(key) && row.text(key, "?").empty()) row.error(key, "must not be empty");
  }
  for (const auto* key :
       {"scenario-type", "spec-decoding", "exp-name", "srt-recipe", "eval-srt-recipe"}) {
    row.text(key);
  }
  for (const auto* key :
       {"disagg", "run-eval", "eval-only", "eval-all-concs", "power", "require-power"}) {
    row.flag(key);
  }
  for (const auto* key : {"isl", "osl", "max-model-len", "duration", "total-cpu-dram-gb"}) {
    row.integer(key, 0, 0);
  }
  for (const auto* key : {"eval-conc", "node-count"}) row.positive(key, kLargestCount);

  const std::string scenario = row.text("scenario-type", "fixed-seq-len");
  if (scenario == "fixed-seq-len") row.require({"isl", "osl"});
  if (scenario != "fixed-seq-len" && scenario != "agentic-coding") {
    row.error("scenario-type", "sweepd cannot judge the results of `" + scenario + "`");
  }
  if (!row.has("prefill")) {
    checkSizes(row);
    row.positive("conc");
    return;
  }
  row.require({"decode"});
  checkWorkers(row.child("prefill"));
  if (row.has("decode")) checkWorkers(row.child("decode"));
  const auto conc = row.get("conc");
  if (conc && conc->isScalar()) {
    row.positive("conc");
  } else if (conc && row.integers("conc").empty()) {
    row.error("conc", "needs at least one concurrency");
  }
}

/// Each becomes a variable of the job.
void checkKeys(const Json& block, const std::string& path, Problems& problems) {
  for (const auto& [key, value] : block.items()) {
    if (!isPlainName(key) || !isVariableName(variableName(key))) {
      problems.error({}, path, "the field `" + key + "` cannot name a variable");
    }
    if (contains(textOf(value), '\0')) {
      problems.error({}, path, "the field `" + key + "` holds a NUL character");
    }
  }
}

Json presentFieldsOf(const Json& value) {
  if (!value.is_object()) return value;
  Json kept = Json::object();
  for (const auto& [key, member] : value.items()) {
    if (!member.is_null()) kept[key] = presentFieldsOf(member);
  }
  return kept;
}

void readRowList(const Json& list, const std::string& path, std::vector<Row>& rows,
                 Problems& problems) {
  for (size_t i = 0; i < list.size() && problems.errors() < kMostErrors; ++i) {
    const std::string place = fmt::format("{}[{}]", path, i);
    if (!list[i].is_object()) {
      problems.error({}, place, "a row must be a JSON object");
      continue;
    }
    const Row& row = rows.emplace_back(presentFieldsOf(list[i]));
    if (row.isVideo()) continue;
    checkRowFields(Fields(yaml::fromJson(row.json()), place, problems));
    checkKeys(row.json(), place, problems);
    for (const WorkerRole role : kPrefillAndDecode) {
      if (row.block(role).is_object()) checkKeys(row.block(role), place, problems);
    }
  }
}

void readFamilies(const Json& value, const std::string& path, std::vector<Row>& rows,
                  Problems& problems) {
  if (value.is_array()) return readRowList(value, path, rows, problems);
  if (!value.is_object()) return;
  for (const auto& [name, family] : value.items()) {
    if (name != "changelog_metadata") {
      readFamilies(family, fmt::format("{}.{}", path, name), rows, problems);
    }
  }
}

void copyDefaults(Json& block, const Json& model) {
  static const Json defaults{{"eval-only", false},
                             {"eval-all-concs", false},
                             {"require-power", false},
                             {"power", false},
                             {"decode-cpu-dram-gb", 0},
                             {"dwdp-size", 1},
                             {"additional-settings", Json::array()}};
  for (const auto& [key, usual] : defaults.items()) {
    if (field(block, key) == usual) block.erase(key);
    if (field(model, key) == usual && !block.contains(key)) block[key] = usual;
  }
}

}  // namespace

std::vector<Row> readPrintedRows(const Json& printed) {
  const bool isChangelogPlan = printed.contains("single_node") || printed.contains("multi_node");
  if (!printed.is_array() && !isChangelogPlan) {
    throw InputError(
        "`rows` must be the list that InferenceX's generator printed, or the object that its "
        "changelog planner printed");
  }
  Problems problems;
  std::vector<Row> rows;
  readFamilies(printed, "rows", rows, problems);
  if (rows.empty() && problems.errors() == 0) problems.error("`rows` holds no row");
  if (rows.size() > kMaxRows) {
    problems.error(fmt::format("a sweep takes at most {} points", kMaxRows));
  }
  problems.throwIfErrors();
  return rows;
}

Row withDefaultsOf(const Row& row, const Row& model) {
  Json fields = row.json();
  copyDefaults(fields, model.json());
  for (const WorkerRole role : kPrefillAndDecode) {
    if (row.block(role).is_object()) copyDefaults(fields[nameOf(role)], model.block(role));
  }
  return Row(std::move(fields));
}

}  // namespace sweepd
