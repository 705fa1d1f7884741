#include "recipes/srt/srt.hpp"

namespace sweepd {
namespace {

/// In a bundle a null deletes the key; over a shared block it is a value like any other.
Json overlay(Json base, const Json& over, bool nullDeletes) {
  if (!base.is_object()) base = Json::object();
  if (!over.is_object()) return base;
  for (const auto& [key, value] : over.items()) {
    if (value.is_null() && nullDeletes) {
      base.erase(key);
    } else {
      Json merged = value.is_object() && field(base, key).is_object()
                        ? overlay(base[key], value, nullDeletes)
                        : value;
      base[key] = std::move(merged);
    }
  }
  return base;
}

void axisLengths(const Json& block, std::set<size_t>& lengths) {
  if (block.is_array()) lengths.insert(block.size());
  if (!block.is_object()) return;
  for (const auto& value : block) axisLengths(value, lengths);
}

Json zipSlice(const Json& block, size_t index) {
  if (block.is_array()) return block[block.size() == 1 ? 0 : index];
  if (!block.is_object()) return block;
  Json slice = Json::object();
  for (const auto& [key, value] : block.items()) slice[key] = zipSlice(value, index);
  return slice;
}

std::vector<Variant> blockVariants(const Json& file, const std::string& name) {
  if (!file.contains(name)) throw InputError("it has no block `" + name + "`");
  Json base = overlay(file["base"], {}, true);
  if (file.contains("schema") && !base.contains("schema")) base["schema"] = file["schema"];
  if (!name.starts_with("zip_")) {
    return {{name, name == "base" ? base : overlay(base, file[name], true)}};
  }
  std::set<size_t> lengths{1};
  axisLengths(file[name], lengths);
  if (lengths.contains(0) || lengths.size() > 2) {
    throw InputError("the lists of `" + name + "` must have one item or equal lengths");
  }
  std::vector<Variant> variants;
  for (size_t i = 0; i < *lengths.rbegin(); ++i) {
    variants.push_back(
        {name + "[" + std::to_string(i) + "]", overlay(base, zipSlice(file[name], i), true)});
  }
  return variants;
}

std::pair<std::string, std::string> splitReference(const std::string& reference) {
  const size_t colon = reference.find(':');
  return {reference.substr(0, colon),
          colon == std::string::npos ? "" : reference.substr(colon + 1)};
}

std::string configFilePath(const std::string& setting) {
  return setting.starts_with("recipes/")
             ? "benchmarks/multi_node/srt-slurm-recipes/" + setting.substr(8)
             : setting;
}

Strings sharedBlocks(const Row& row) {
  if (!row.recipe->fragments) return {};
  const std::string lane =
      row.deployment->agentic
          ? "agentic"
          : std::string("fixed-sequence-") + (row.recipe->multinode ? "multi" : "single");
  Strings paths{"configs/srt-recipes/" + lane + ".yaml"};
  if (isTrue(row.fields, "power")) paths.emplace_back("configs/srt-recipes/telemetry-dcgm.yaml");
  return paths;
}

/// Gives what `step` throws the place of the row and the name of the file.
template <class Step>
auto blamingRow(const Row& row, const std::string& reference, Step step) {
  try {
    return step();
  } catch (const InputError& error) {
    throw InputError({Problem{true, row.deployment->where, row.recipe->key,
                              reference + (reference.empty() ? "" : ": ") + error.what()}});
  } catch (const Json::exception&) {
    throw InputError({Problem{true, row.deployment->where, row.recipe->key,
                              reference + ": a value has the wrong type for an srt-slurm recipe"}});
  }
}

int64_t auxiliaryNodes(const Json& recipe) {
  const auto dedicated = [](const Json& part) {
    return dig(part, {"placement", "node"}) == "dedicated";
  };
  int64_t pooled = 0;
  std::set<bool> discovery;
  for (const auto& service : field(recipe, "services")) {
    if (field(service, "enabled") == false) continue;
    pooled += integerOf(service, "nodes");
    if (field(service, "type") == "etcd" || field(service, "type") == "nats") {
      discovery.insert(dedicated(service));
    }
  }
  if (discovery.size() > 1) throw InputError("etcd and NATS must agree on having a dedicated node");
  const Json& frontend = field(recipe, "frontend");
  const Json& client = field(recipe, "benchmark");
  const std::array own{discovery.empty()
                           ? isTrue(field(recipe, "infra"), "etcd_nats_dedicated_node")
                           : *discovery.begin(),
                       dedicated(frontend) || isTrue(frontend, "dedicated_node"),
                       dedicated(client) || isTrue(client, "client_dedicated_node")};
  const int64_t count = std::ranges::count(own, true);
  return pooled +
         (field(client, "colocate_with_frontend") == false ? count : std::min<int64_t>(count, 1));
}

int64_t nodesInRecipe(const Catalog& catalog, const Row& row) {
  const auto [path, selector] = splitReference(recipeReference(row.fields));
  Problems problems;
  const auto file = path.empty() ? nullptr : catalog.document(path, problems);
  problems.throwIfErrors();
  if (!file && row.recipe->fragments) throw InputError("the file is not in the repository");
  if (!file) return 0;
  const bool bundle = file->contains("base");
  if (bundle && (!row.recipe->fragments || selector.empty() || selector.starts_with("zip_"))) {
    return 0;
  }
  const Json recipe = bundle ? selectVariants(*file, selector)[0].recipe : *file;
  if (field(recipe, "schema") != 2) {
    const Json& resources = field(recipe, "resources");
    const int64_t aggregate = integerOf(resources, "agg_nodes");
    return aggregate > 0
               ? aggregate
               : integerOf(resources, "prefill_nodes") + integerOf(resources, "decode_nodes");
  }
  int64_t nodes = 0;
  for (const auto& role : field(recipe, "roles")) nodes += integerOf(role, "nodes");
  return nodes + (row.recipe->fragments ? auxiliaryNodes(recipe) : 0);
}

int64_t nodesOfRole(const Catalog& catalog, const Row& row, const std::string& role,
                    const std::string& setting) {
  const Json& worker = field(row.fields, role);
  std::set<int64_t> stated;
  for (const auto& item : field(worker, "additional-settings")) {
    const std::string text = textOf(item);
    if (const auto count =
            text.starts_with(setting) ? parseInteger(text.substr(setting.size())) : std::nullopt) {
      stated.insert(*count);
    }
  }
  if (stated.size() == 1 && *stated.begin() > 0) return *stated.begin();
  // August's aggregate rows say DECODE_NODES=0 beside no decode workers.
  if (roleGpus(row.fields, role) == 0) return 0;
  if (!stated.empty()) throw InputError("give " + setting + " once, with a positive number");
  const std::string label =
      worker.contains("hardware") ? textOf(worker, "hardware") : row.recipe->runner;
  const int64_t perNode = catalog.runners().gpusPerNode(label);
  if (perNode == 0) {
    throw InputError("runners.yaml gives no single `gpus-per-node` for `" + label +
                     "`; add a record for it");
  }
  return (roleGpus(row.fields, role) + perNode - 1) / perNode;
}

std::string engineOf(const Json& recipe) {
  const Json& engine = field(recipe, "engine");
  return engine.is_object() ? textOf(engine, "type") : textOf(engine);
}

bool speculates(const Json& recipe) {
  const Json& args = dig(recipe, {"roles", "agg", "args"});
  const Strings keys{"speculative-config", "speculative-algorithm", "speculative-algo",
                     "speculative_config"};
  return std::ranges::any_of(keys, [&](const auto& key) { return !field(args, key).empty(); }) ||
         (engineOf(recipe) == "atom" && !textOf(args, "method").empty());
}

/// The first setting in which a single-node variant disagrees with its point, or nothing.
std::string misfit(const Json& recipe, const Json& row) {
  const Json& role = dig(recipe, {"roles", "agg"});
  const Json& args = field(role, "args");
  const Json& workload = dig(recipe, {"benchmark", "env"});
  const std::string engine = engineOf(recipe);
  const int64_t tp = integerOf(row, "tp");
  const int64_t ep = integerOf(row, "ep");
  const bool dpAttention = isTrue(row, "dp-attn");
  std::string found;
  const auto want = [&found](const std::string& name, const Json& actual, const Json& wanted) {
    if (found.empty() && textOf(actual) != textOf(wanted)) {
      found = name + " is `" + textOf(actual) + "` in the recipe and " +
              (textOf(wanted).empty() ? "empty" : "`" + textOf(wanted) + "`") + " for the point";
    }
  };
  if (workload.contains("CONC")) want("CONC", workload["CONC"], row["conc"]);
  if (workload.contains("KV_OFFLOADING")) {
    want("KV_OFFLOADING", workload["KV_OFFLOADING"], field(row, "kv-offloading"));
  }
  if (workload.contains("TOTAL_CPU_DRAM_GB")) {
    want("TOTAL_CPU_DRAM_GB", workload["TOTAL_CPU_DRAM_GB"], integerOf(row, "total-cpu-dram-gb"));
  }
  want("engine", engine, row["framework"] == "trt" ? Json("trtllm") : row["framework"]);
  const int64_t dataParallel = integerOf(args, "data-parallel-size", 1);
  if (engine == "sglang") {
    want("tensor-parallel-size", field(args, "tensor-parallel-size"), tp);
    want("data-parallel-size", dataParallel, dpAttention ? tp : 1);
    want("expert-parallel-size",
         integerOf(args, "expert-parallel-size", integerOf(args, "ep-size", 1)), ep);
  } else if (engine == "trtllm") {
    want("tensor_parallel_size", field(args, "tensor_parallel_size"), tp);
    want("moe_expert_parallel_size", field(args, "moe_expert_parallel_size"), ep);
  } else {
    if (engine == "vllm") {
      want("tensor times data parallel size",
           integerOf(args, "tensor-parallel-size", 1) * dataParallel, tp);
    }
    want("enable-expert-parallel", isTrue(args, "enable-expert-parallel"), ep > 1);
  }
  want("DP attention",
       engine == "vllm"
           ? dataParallel > 1
           : isTrue(args, engine == "trtllm" ? "enable_attention_dp" : "enable-dp-attention"),
       dpAttention);
  want("roles.agg.gpus", field(role, "gpus"), rowGpus(row));
  want("roles.agg.nodes", field(role, "nodes"), 1);
  want("roles.agg.workers", field(role, "workers"), 1);
  want("the number of roles", field(recipe, "roles").size(), 1);
  const Json unspeculated =
      workload.contains("SPEC_DECODING") ? workload["SPEC_DECODING"] : Json("none");
  want("speculation", speculates(recipe) ? Json("mtp") : unspeculated,
       row["spec-decoding"] == "none" ? "none" : "mtp");
  want("use of srt_agentic.sh",
       textOf(dig(recipe, {"benchmark", "command"})).ends_with("srt_agentic.sh"), isAgentic(row));
  want("pp times pcp-size", 1, integerOf(row, "pp") * integerOf(row, "pcp-size"));
  want(
      "dcp-size",
      engine == "vllm" || engine == "atom" ? integerOf(args, "decode-context-parallel-size", 1) : 1,
      row["dcp-size"]);
  return found;
}

Json bind(Json recipe, const Json& row) {
  recipe["model"] = overlay(field(recipe, "model"),
                            {{"path", "hf:" + textOf(row, "model")},
                             {"container", row["image"]},
                             {"precision", row["precision"]}},
                            false);
  if (dig(recipe, {"identity", "model"}).is_object()) {
    recipe["identity"]["model"]["repo"] = row["model"];
  }
  if (dig(recipe, {"identity", "container"}).is_object()) {
    recipe["identity"]["container"]["image"] = replaceAll(textOf(row, "image"), "#", "/");
  }
  const bool chatTemplate = speculates(recipe);
  Json& workload = recipe["benchmark"]["env"];
  if (workload.is_null()) workload = Json::object();
  if (!isAgentic(row)) workload.update({{"ISL", textOf(row, "isl")}, {"OSL", textOf(row, "osl")}});
  if (isMultinode(row)) return recipe;
  workload["MODEL"] = row["model"];
  if (!isAgentic(row)) {
    workload.update({{"RANDOM_RANGE_RATIO", "0.8"}, {"USE_CHAT_TEMPLATE", textOf(chatTemplate)}});
  }
  return recipe;
}

Json composeFragment(const Catalog& catalog, const Row& row, Json file, Problems& problems) {
  Json shared = Json::object();
  for (const auto& path : sharedBlocks(row)) {
    if (const auto block = catalog.document(path, problems)) {
      shared = overlay(*block, shared, false);
    }
  }
  if (!file.contains("base")) return overlay(shared, file, false);
  file["base"] = overlay(shared, file["base"], false);
  return file;
}

Json onlyFit(std::vector<Variant> variants, const Json& row) {
  Strings fitting;
  Strings reasons;
  Strings otherConcurrencies;
  Json chosen;
  for (auto& variant : variants) {
    const std::string reason = isMultinode(row) ? "" : misfit(variant.recipe, row);
    if (reason.empty()) {
      fitting.push_back(variant.name);
      chosen = std::move(variant.recipe);
    } else {
      (reason.starts_with("CONC ") ? otherConcurrencies : reasons)
          .push_back(variant.name + (variant.name.empty() ? "" : ": ") + reason);
    }
  }
  if (fitting.size() == 1) return chosen;
  const std::string point = "concurrency " + textOf(row, "conc");
  if (!fitting.empty()) {
    throw InputError("exactly one variant must fit " + point +
                     ", but these do: " + join(fitting, ", "));
  }
  throw InputError("no variant fits " + point + ": " +
                   join(reasons.empty() ? otherConcurrencies : reasons, "; "));
}

}  // namespace

std::vector<Variant> selectVariants(const Json& file, const std::string& selector) {
  if (!file.is_object()) throw InputError("it is not a mapping");
  if (!file.contains("base")) {
    if (!selector.empty()) throw InputError("a selector needs a file with a `base` block");
    return {{"", file}};
  }
  if (!selector.empty()) {
    auto variants = blockVariants(file, selector.substr(0, selector.find('[')));
    if (selector.ends_with(']')) {
      std::erase_if(variants, [&](const Variant& variant) { return variant.name != selector; });
    }
    if (variants.empty()) throw InputError("the index of `" + selector + "` is out of range");
    return variants;
  }
  // `override_` sorts before `zip_override_`, which is the order wanted.
  std::set<std::string> names;
  for (const auto& [name, block] : file.items()) {
    if (name.starts_with("override_") || name.starts_with("zip_override_")) names.insert(name);
  }
  std::vector<Variant> variants;
  for (const auto& name : names) {
    std::ranges::move(blockVariants(file, name), std::back_inserter(variants));
  }
  if (variants.empty()) throw InputError("the bundle has no override block; select `:base`");
  return variants;
}

std::string recipeReference(const Json& row) {
  if (row.contains("srt-recipe")) return textOf(row, "srt-recipe");
  return configFilePath(additionalSettings(row)["CONFIG_FILE"]);
}

Strings recipeFiles(const Row& row) {
  Strings paths = sharedBlocks(row);
  Strings references{recipeReference(row.fields)};
  if (isEval(row.fields)) {
    references.insert(references.end(),
                      {textOf(row.fields, "eval-srt-recipe"),
                       configFilePath(additionalSettings(row.fields)["EVAL_CONFIG_FILE"])});
  }
  for (const auto& reference : references) {
    if (!reference.empty()) paths.push_back(splitReference(reference).first);
  }
  return paths;
}

int64_t nodeCount(const Catalog& catalog, const Row& row) {
  if (row.deployment->numNodes > 0) return row.deployment->numNodes;
  const int64_t stated =
      blamingRow(row, recipeReference(row.fields), [&] { return nodesInRecipe(catalog, row); });
  if (stated > 0) return stated;
  return blamingRow(row, "", [&] {
    return nodesOfRole(catalog, row, "prefill", "PREFILL_NODES=") +
           nodesOfRole(catalog, row, "decode", "DECODE_NODES=");
  });
}

std::optional<Json> fittingVariant(const Catalog& catalog, const Row& row, Problems& problems) {
  const std::string reference = textOf(row.fields, "srt-recipe");
  return blamingRow(row, reference, [&]() -> std::optional<Json> {
    const auto [path, selector] = splitReference(reference);
    const auto file = catalog.document(path, problems);
    if (!file && row.recipe->fragments) throw InputError("the file is not in the repository");
    if (!file) return std::nullopt;
    if (!row.recipe->fragments) return onlyFit(selectVariants(*file, selector), row.fields);
    return bind(onlyFit(selectVariants(composeFragment(catalog, row, *file, problems), selector),
                        row.fields),
                row.fields);
  });
}

std::string recipeFingerprint(const Catalog& catalog, const Row& row, Rules rules) {
  const std::string reduced = canonical(row.fields, {"conc", "exp-name", "recipe-fingerprint"});
  if (rules != Rules::Latest || !row.recipe->fragments) return sha256(reduced);
  Problems problems;
  Json recipe = fittingVariant(catalog, row, problems).value_or(Json());
  problems.throwIfErrors();
  recipe.erase("name");
  recipe["benchmark"].erase("concurrencies");
  for (const auto* name : {"CONC", "CONC_LIST"}) recipe["benchmark"]["env"].erase(name);
  if (dig(recipe, {"telemetry", "dcgm_exporter"}).is_object()) {
    recipe["telemetry"]["dcgm_exporter"].erase("port");
  }
  return sha256(R"({"recipe":[)" + canonical(recipe) + R"(],"row":)" + reduced + "}");
}

}  // namespace sweepd
