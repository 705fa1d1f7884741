#include "recipes/compile/acceptance.hpp"

#include "recipes/base/format.hpp"
#include "recipes/compile/schema1.hpp"
#include "recipes/launch/acceptance.hpp"
#include "recipes/srt/speculation.hpp"

namespace sweepd::srt {
namespace {

constexpr std::array kGoldenFolders{"infx/golden_al_distribution/", "golden_al_distribution/"};

std::string engineOfRole(const Json& recipe, const Json& role) {
  return unlessEmpty(engineTypeOf(role.contains("engine") ? role : recipe)).value_or("sglang");
}

const Json& generatingRole(const Json& recipe) {
  const Json& roles = field(recipe, "roles");
  return field(roles, roles.contains("decode") ? "decode" : "agg");
}

std::optional<Drafting> draftingOfRole(const Json& recipe, const Json& role) {
  return draftingOf(engineOfRole(recipe, role), field(role, "args"));
}

std::string goldenFolder(const Catalog& catalog) {
  for (const auto* folder : kGoldenFolders) {
    const auto first = catalog.tree().files().lower_bound(catalog.root() + folder);
    if (first != catalog.tree().files().end() &&
        first->first.starts_with(catalog.root() + folder)) {
      return folder;
    }
  }
  return "";
}

/// The facts by which identities.yaml selects a table. One that is empty matches no entry that
/// names it.
Environment traitsOf(const Drafting& drafting, const Row& row) {
  std::string method = lowercase(drafting.method);
  if (method == "eagle" || method == "nextn") {
    method = row.modelPrefix() == "minimaxm3" ? "eagle3" : "mtp";
  }
  return {{"method", method},
          {"draft_family", mentions(lowercase(drafting.draftModel), "gqa") ? "gqa" : "default"},
          {"draft_sample", drafting.sampling},
          {"verify", drafting.verifier},
          {"draft_kv_cache_dtype", drafting.cacheType}};
}

/// The entry that matches by the most facts.
std::string tableByIdentity(const Json& identities, const Row& row, const Environment& traits) {
  std::map<size_t, Strings> byFacts;
  for (const auto& [name, entry] : identities.items()) {
    const Json& select = field(entry, "select");
    const bool agrees = std::ranges::all_of(traits, [&](const auto& trait) {
      return !select.contains(trait.first) || field(select, trait.first) == trait.second;
    });
    if (agrees && contains(field(select, "model_prefixes"), row.modelPrefix())) {
      byFacts[select.size()].push_back(name);
    }
  }
  const Strings best = byFacts.empty() ? Strings{} : byFacts.rbegin()->second;
  if (best.size() == 1) return best[0];
  throw InputError(fmt::format("{} golden acceptance tables fit `{}` with `{}`, and one must",
                               best.size(), row.modelPrefix(), traits.at("method")));
}

/// Before identities.yaml, the file's name said it.
std::string tableByName(const Row& row, const Environment& traits) {
  const std::string prefix = row.modelPrefix();
  const std::string& method = traits.at("method");
  if (method == "dspark" && (prefix == "dsv4" || prefix.starts_with("dsv4dspark"))) {
    return "dsv4-pro-0813-dspark";
  }
  std::string name = prefix + "_" + method;
  if (name == "minimaxm3_eagle3" && traits.at("draft_family") == "gqa") return name + "_gqa";
  if (name == "kimik3_dspark" && traits.at("draft_sample") == "probabilistic") {
    return name + "_probabilistic_sample_method_block_rejection_sample_method";
  }
  return name;
}

double goldenLength(const Catalog& catalog, const Row& row, const Drafting& drafting) {
  const std::string folder = goldenFolder(catalog);
  const Environment traits = traitsOf(drafting, row);
  Problems problems;
  const auto identities = catalog.document(folder + "identities.yaml", problems);
  const std::string file =
      folder + (identities ? tableByIdentity(*identities, row, traits) : tableByName(row, traits)) +
      ".yaml";
  const auto tables = catalog.document(file, problems);
  problems.throwIfErrors();
  if (!tables) {
    throw InputError("the golden acceptance table " + file + " is not in the repository");
  }
  const auto length = acceptanceIn(*tables, "thinking_on", drafting.length);
  if (length) return *length;
  throw InputError(fmt::format("{} has no valid acceptance length for a draft length of {}", file,
                               drafting.length));
}

void removeVariables(Json& owner, const char* key) {
  if (!field(owner, key).is_object()) return;
  Json kept = Json::object();
  for (const auto& [name, value] : owner[key].items()) {
    if (!isAcceptanceVariable(name) && !name.starts_with("TILERT_SIMULATE_ACC_")) {
      kept[name] = value;
    }
  }
  owner[key] = std::move(kept);
}

void setInVllm(Json& args, std::optional<double> length) {
  Json config = vllmSpeculation(args);
  if (length) {
    config.update(
        {{"rejection_sample_method", "synthetic"}, {"synthetic_acceptance_length", *length}});
  } else if (field(config, "rejection_sample_method") == "synthetic") {
    config["rejection_sample_method"] = "block";
    config.erase("synthetic_acceptance_length");
  } else {
    return;
  }
  args["speculative-config"] = dump(config);
}

void setInRole(Json& role, const std::string& engine, std::optional<double> length) {
  if (engine == "vllm") return setInVllm(role["args"], length);
  for (const auto* key : {"spec-decode-acceptance-length", "synthetic-acceptance-length"}) {
    role["args"].erase(key);
  }
  if (!length) return;

  const std::string text = fmt::format("{:g}", *length);
  if (engine == "atom") {
    role["args"]["spec-decode-acceptance-length"] = text;
  } else if (engine == "tokenspeed") {
    role["args"].update({{"synthetic-acceptance-length", text}, {"sampling-backend", "greedy"}});
  } else if (engine == "trtllm") {
    // It counts accepted draft tokens, without the one that the target model always adds.
    role["env"]["TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS"] = fmt::format("{:g}", *length - 1);
  } else {
    const std::string prefix = variableName(engine) + "_SIMULATE_ACC_";
    role["env"][prefix + "LEN"] = text;
    role["env"][prefix + "METHOD"] = "match-expected";
    if (engine == "sglang") role["env"][prefix + "TOKEN_MODE"] = "real-draft-token";
  }
}

}  // namespace

bool needsGoldenLength(const Json& recipe, const Row& row) {
  const auto drafting = draftingOfRole(recipe, generatingRole(recipe));
  if (row.isEval() || !drafting || drafting->verifiesAdaptively) return false;
  if (!isSchema1(recipe)) return row.isAgentic() && row.isSpeculative();
  Environment settings = row.additionalSettings();
  return settings["SYNTHETIC_ACCEPTANCE"] == "true" &&
         settings["SYNTHETIC_ACCEPTANCE_LENGTH"].empty();
}

bool hasGoldenTables(const Catalog& catalog) { return !goldenFolder(catalog).empty(); }

std::optional<double> acceptanceLength(const Catalog& catalog, const Json& recipe, const Row& row) {
  const auto drafting = draftingOfRole(recipe, generatingRole(recipe));
  if (row.isEval() || !drafting) return std::nullopt;
  if (needsGoldenLength(recipe, row)) return goldenLength(catalog, row, *drafting);

  Environment settings = row.additionalSettings();
  if (!isSchema1(recipe) || settings["SYNTHETIC_ACCEPTANCE"] != "true") return std::nullopt;
  const Json stated = Json::parse(settings["SYNTHETIC_ACCEPTANCE_LENGTH"], nullptr, false);
  if (!stated.is_number() || stated < 1) {
    throw InputError("SYNTHETIC_ACCEPTANCE_LENGTH must be a number from 1 up");
  }
  return stated.get<double>();
}

void setAcceptance(Json& recipe, std::optional<double> length) {
  removeVariables(recipe, "environment");
  const bool hasTileRt = engineOfRole(recipe, generatingRole(recipe)) == "tilert";
  for (auto& role : recipe.at("roles")) {
    const std::string engine = engineOfRole(recipe, role);
    const auto drafting = draftingOfRole(recipe, role);
    removeVariables(role, "env");
    const bool staysReal =
        !drafting || drafting->verifiesAdaptively || (hasTileRt && engine != "tilert");
    if (drafting) setInRole(role, engine, staysReal ? std::nullopt : length);
  }
}

}  // namespace sweepd::srt
