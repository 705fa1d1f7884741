#include "recipes/results/judgement.hpp"

#include <cmath>
#include "recipes/base/phases.hpp"
#include "recipes/base/problems.hpp"

namespace sweepd {
namespace {

size_t nonNumberLength(std::string_view text) {
  for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    if (text.starts_with(word)) return word.size();
  }
  return 0;
}

/// Stands for NaN or Infinity while a file is parsed, since Python writes them and JSON lacks them.
constexpr double kNonNumber = -1.2345e300;

void restoreNonNumbers(Json& value) {
  if (value == kNonNumber) value = std::nan("");
  if (!value.is_structured()) return;
  for (auto& member : value) restoreNonNumbers(member);
}

std::string withoutNonNumbers(std::string_view text) {
  std::string clean;
  bool inString = false;
  while (!text.empty()) {
    const size_t nonNumber = inString ? 0 : nonNumberLength(text);
    if (nonNumber > 0) {
      clean += dump(kNonNumber);
      text.remove_prefix(nonNumber);
      continue;
    }
    if (text[0] == '"') inString = !inString;
    const bool isEscape = inString && text[0] == '\\' && text.size() > 1;
    const size_t taken = isEscape ? 2 : 1;
    clean += text.substr(0, taken);
    text.remove_prefix(taken);
  }
  return clean;
}

void addParallelism(Json& published, const std::string& prefix, const WorkerShape& shape) {
  // InferenceX gives a role without workers these sizes.
  const WorkerShape shown = shape.workers > 0 ? shape : WorkerShape{.tp = 0, .ep = 0};
  published[prefix + "tp"] = shown.tp;
  published[prefix + "pp"] = shown.pp;
  published[prefix + "dcp_size"] = shown.dcp;
  published[prefix + "pcp_size"] = shown.pcp;
  published[prefix + "ep"] = shown.ep;
  published[prefix + "dp_attention"] = textOf(shape.dpAttention);
}

void addTopology(Json& published, const Row& row) {
  published["is_multinode"] = row.isMultinode();
  if (!row.isMultinode()) return addParallelism(published, "", row.shape(WorkerRole::Aggregated));
  for (const WorkerRole role : kPrefillAndDecode) {
    addParallelism(published, nameOf(role) + "_", row.shape(role));
    published[nameOf(role) + "_num_workers"] = row.shape(role).workers;
  }
  for (const WorkerRole role : kPrefillAndDecode) {
    const WorkerShape shape = row.shape(role);
    published["num_" + nameOf(role) + "_gpu"] = shape.gpus();
    if (shape.hardware) published[nameOf(role) + "_hw"] = *shape.hardware;
  }
}

}  // namespace

Failure InvalidResult::as(Cause cause) const {
  return {.cause = cause,
          .blame = blame_,
          .message = what(),
          .lines = {what()},
          .line = what(),
          .phase = phases::kResult};
}

Json parseResultFile(const ResultFile& file) {
  try {
    const bool hasNonNumbers = mentions(file.text, "NaN") || mentions(file.text, "Infinity");
    Json result = hasNonNumbers ? parseJson(withoutNonNumbers(file.text)) : parseJson(file.text);
    if (hasNonNumbers) restoreNonNumbers(result);
    if (result.is_object()) return result;
  } catch (const InputError& error) {
    throw InvalidResult(file.name + ": " + error.what());
  }
  throw InvalidResult(file.name + " is not a JSON object");
}

Json describePoint(const Row& row, int64_t conc) {
  Json published{{"hw", row.runner()},
                 {"conc", conc},
                 {"image", row.image()},
                 {"model", row.model()},
                 {"infmax_model_prefix", row.modelPrefix()},
                 {"framework", row.framework()},
                 {"precision", row.precision()},
                 {"spec_decoding", row.specDecoding()},
                 {"disagg", row.isDisaggregated()},
                 {"recipe_fingerprint", row.text("recipe-fingerprint")},
                 {"isl", row.inputLength()},
                 {"osl", row.outputLength()}};
  for (const std::string key :
       {"router", "kv-p2p-transfer", "scenario-type", "kv-offloading", "kv-offload-backend"}) {
    if (row.json().contains(key)) published[replaceAll(key, "-", "_")] = row.json().at(key);
  }
  addTopology(published, row);
  return published;
}

}  // namespace sweepd
