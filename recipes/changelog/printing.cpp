#include "recipes/changelog/printing.hpp"

#include "recipes/base/wire.hpp"

namespace sweepd {
namespace {

/// The keys of a schema in order, between spaces. `name=JSON` has a default.
struct Schema {
  std::string_view august;
  std::string_view latest;

  [[nodiscard]] std::string_view under(Rules rules) const {
    return rules != Rules::August2026 ? latest : august;
  }
};

constexpr std::string_view kSingleNodeFixedLength =
    "image srt-recipe model model-prefix precision framework spec-decoding runner isl osl tp pp "
    "dcp-size pcp-size ep dp-attn conc max-model-len exp-name disagg run-eval eval-only=false "
    "eval-conc";

constexpr std::string_view kSingleNodeAgentic =
    "image srt-recipe model model-prefix precision framework runner tp pp dcp-size pcp-size ep "
    "dp-attn spec-decoding conc kv-offloading kv-offload-backend router kv-p2p-transfer "
    "total-cpu-dram-gb duration exp-name disagg scenario-type run-eval eval-only eval-conc";

constexpr std::string_view kMultiNodeStart =
    "image model model-prefix precision framework spec-decoding runner srt-recipe eval-srt-recipe "
    "node-count ";

constexpr Schema kMultiNodeFixedLength{
    .august =
        "isl osl prefill decode conc max-model-len exp-name disagg run-eval eval-only=false "
        "eval-conc eval-all-concs=false",
    .latest =
        "isl osl require-power=false power=false prefill decode conc max-model-len exp-name "
        "disagg run-eval eval-only=false eval-conc eval-all-concs=false"};

constexpr Schema kMultiNodeAgentic{
    .august =
        "prefill decode conc kv-offloading kv-offload-backend router kv-p2p-transfer "
        "total-cpu-dram-gb duration exp-name disagg scenario-type run-eval eval-only eval-conc",
    .latest =
        "power=false prefill decode conc kv-offloading kv-offload-backend router "
        "kv-p2p-transfer total-cpu-dram-gb decode-cpu-dram-gb=0 duration exp-name disagg "
        "scenario-type run-eval eval-only eval-conc"};

constexpr std::string_view kRowEnd =
    " eval-framework eval-suite router kv-p2p-transfer recipe-fingerprint";

constexpr Schema kWorker{
    .august = "num-worker tp pp dcp-size pcp-size ep dp-attn hardware additional-settings=[]",
    .latest =
        "num-worker tp pp dcp-size pcp-size dwdp-size=1 ep dp-attn hardware "
        "additional-settings=[]"};

std::string keysOfSeptember(const Row& row, Rules rules) {
  if (!row.isMultinode()) {
    return std::string(row.isAgentic() ? kSingleNodeAgentic : kSingleNodeFixedLength);
  }
  const Schema& rest = row.isAgentic() ? kMultiNodeAgentic : kMultiNodeFixedLength;
  return std::string(kMultiNodeStart).append(rest.under(rules));
}

std::string keysOfRow(const Row& row, Rules rules) {
  std::string keys = keysOfSeptember(row, rules);
  const bool statesGpus = row.shape(WorkerRole::Aggregated).statedGpus.has_value();
  if (rules != Rules::November2026 || !statesGpus) return keys;
  const std::string first =
      row.isAgentic() ? "gpus-per-worker require-power=false " : "gpus-per-worker ";
  return first + replaceAll(keys, "decode-cpu-dram-gb=0", "");
}

/// Keys that the schema lacks follow, and nulls are left out.
Json inSchemaOrder(const Json& value, std::string_view keys) {
  Json ordered = Json::object();
  for (const auto& key : words(keys)) {
    const size_t equals = key.find('=');
    const std::string name = key.substr(0, equals);
    if (value.contains(name)) {
      ordered[name] = value[name];
    } else if (equals != std::string::npos) {
      ordered[name] = Json::parse(key.substr(equals + 1));
    }
  }
  ordered.update(value);

  Json present = Json::object();
  for (const auto& [key, member] : ordered.items()) {
    if (!member.is_null()) present[key] = member;
  }
  return present;
}

Json printRow(const Row& row, Rules rules) {
  if (row.isVideo()) return row.json();
  Json printed = inSchemaOrder(row.json(), keysOfRow(row, rules).append(kRowEnd));
  for (const auto* role : {"prefill", "decode"}) {
    if (printed.contains(role)) printed[role] = inSchemaOrder(printed[role], kWorker.under(rules));
  }
  for (const auto* component : {"router", "kv-offload-backend"}) {
    if (printed.contains(component)) {
      printed[component] = inSchemaOrder(printed[component], "name version");
    }
  }
  return printed;
}

Json printEntry(const ChangelogEntry& entry, Rules rules) {
  Json printed{{"config-keys", entry.keys},
               {"description", entry.description},
               {"pr-link", entry.prLink},
               {"evals-only", entry.evalsOnly},
               {"all-evals", entry.allEvals}};
  if (rules != Rules::August2026 || entry.noEvals) printed["no-evals"] = entry.noEvals;
  printed["append-only"] = entry.appendOnly;
  if (entry.retired || rules == Rules::November2026) printed["retired"] = entry.retired;
  if (entry.evalMinPrefillEp) printed["eval-min-prefill-ep"] = *entry.evalMinPrefillEp;
  if (!entry.scenarios.empty()) printed["scenario-type"] = entry.scenarios;
  return printed;
}

}  // namespace

Json printPlan(const Plan& plan, const std::vector<ChangelogEntry>& entries,
               const std::string& baseRef, const std::string& headRef, Rules rules) {
  Json printed{{"single_node", Json::object()}, {"multi_node", Json::object()}};
  for (const auto* bucket :
       {"evals", "agentic_evals", "multinode_evals", "multinode_agentic_evals"}) {
    printed[bucket] = Json::array();
  }
  for (const Matrix* matrix : {&plan.throughput, &plan.evals}) {
    for (const auto& entry : *matrix) {
      printed[Json::json_pointer("/" + planBucket(entry.row))].push_back(
          printRow(entry.row, rules));
    }
  }

  printed["changelog_metadata"] = printChangelogMetadata(entries, baseRef, headRef, rules);
  return printed;
}

Json printChangelogMetadata(const std::vector<ChangelogEntry>& entries, const std::string& baseRef,
                            const std::string& headRef, Rules rules) {
  Json printed = Json::array();
  for (const auto& entry : entries) printed.push_back(printEntry(entry, rules));
  return {{"base_ref", baseRef}, {"head_ref", headRef}, {"entries", std::move(printed)}};
}

}  // namespace sweepd
