#include "recipes/srt/node_count.hpp"

#include "recipes/base/format.hpp"
#include "recipes/srt/bundle.hpp"
#include "recipes/srt/reference.hpp"

namespace sweepd {
namespace {

bool hasDedicatedNode(const Json& part) { return dig(part, {"placement", "node"}) == "dedicated"; }

/// Those that run no worker: of the services, etcd and NATS, the front end and the client.
int64_t auxiliaryNodes(const Json& recipe) {
  int64_t serviceNodes = 0;
  std::optional<bool> discoveryIsDedicated;
  for (const auto& service : field(recipe, "services")) {
    if (field(service, "enabled") == false) continue;
    serviceNodes += integerOf(service, "nodes");
    if (field(service, "type") != "etcd" && field(service, "type") != "nats") continue;
    if (discoveryIsDedicated && *discoveryIsDedicated != hasDedicatedNode(service)) {
      throw InputError("etcd and NATS must agree on having a dedicated node");
    }
    discoveryIsDedicated = hasDedicatedNode(service);
  }

  const Json& frontend = field(recipe, "frontend");
  const Json& client = field(recipe, "benchmark");
  int64_t dedicated = 0;
  if (discoveryIsDedicated.value_or(isTrue(field(recipe, "infra"), "etcd_nats_dedicated_node"))) {
    ++dedicated;
  }
  if (hasDedicatedNode(frontend) || isTrue(frontend, "dedicated_node")) ++dedicated;
  if (hasDedicatedNode(client) || isTrue(client, "client_dedicated_node")) ++dedicated;
  const bool shareOneNode = field(client, "colocate_with_frontend") != false;
  return serviceNodes + (shareOneNode ? std::min<int64_t>(dedicated, 1) : dedicated);
}

int64_t nodesInSchema1(const Json& recipe) {
  const Json& resources = field(recipe, "resources");
  const int64_t aggregated = integerOf(resources, "agg_nodes");
  if (aggregated > 0) return aggregated;
  return integerOf(resources, "prefill_nodes") + integerOf(resources, "decode_nodes");
}

bool namesOneVariant(const std::string& selector, Rules rules) {
  if (selector.empty() || isGlobSelector(selector)) return false;
  return !selector.starts_with("zip_") || (rules == Rules::November2026 && selector.ends_with(']'));
}

void requireNodesOfRoles(const Json& recipe) {
  const Json& roles = field(recipe, "roles");
  if (roles.empty()) throw InputError("it has no `roles`");
  for (const auto& [name, role] : roles.items()) {
    if (!role.contains("nodes")) throw InputError("the role `" + name + "` must state `nodes`");
  }
}

/// 0 when the recipe does not say.
int64_t nodesInRecipe(const Catalog& catalog, const RecipeReference& reference, bool isFragment,
                      Rules rules) {
  Problems problems;
  const auto file = catalog.document(reference.path, problems);
  problems.throwIfErrors();
  if (!file && isFragment) throw InputError("the file is not in the repository");
  if (!file) return 0;

  if (isBundle(*file) && !(isFragment && namesOneVariant(reference.selector, rules))) return 0;
  const Json recipe = isBundle(*file)
                          ? selectVariants(*file, reference.selector, ZipNulls::AllGo)[0].recipe
                          : *file;
  if (field(recipe, "schema") != 2) {
    if (isFragment && !isBundle(*file)) throw InputError("it must declare `schema: 2`");
    return nodesInSchema1(recipe);
  }

  if (isFragment) requireNodesOfRoles(recipe);
  int64_t nodes = isFragment ? auxiliaryNodes(recipe) : 0;
  for (const auto& role : field(recipe, "roles")) nodes += integerOf(role, "nodes");
  return nodes;
}

int64_t nodesOfRole(const Catalog& catalog, const MatrixRow& entry, WorkerRole role) {
  const std::string prefix = variableName(nameOf(role)) + "_NODES=";
  std::set<int64_t> stated;
  for (const auto& item : field(entry.row.block(role), "additional-settings")) {
    const std::string setting = textOf(item);
    if (!setting.starts_with(prefix)) continue;
    if (const auto count = parseInteger(setting.substr(prefix.size()))) stated.insert(*count);
  }
  if (stated.size() == 1 && *stated.begin() > 0) return *stated.begin();

  const WorkerShape shape = entry.row.shape(role);
  // August's aggregate rows say DECODE_NODES=0 beside no decode workers.
  if (shape.gpus() == 0) return 0;
  if (!stated.empty()) throw InputError("give " + prefix + " once, with a positive number");

  const std::string label = shape.hardware.value_or(entry.recipe->runner);
  const auto perNode = catalog.runners().gpusPerNode(label);
  if (!perNode) {
    throw InputError(fmt::format(
        "runners.yaml gives no single `gpus-per-node` for `{}`; add a record for it", label));
  }
  return (shape.gpus() + *perNode - 1) / *perNode;
}

}  // namespace

int64_t nodeCount(const Catalog& catalog, const MatrixRow& entry, Rules rules) {
  if (entry.deployment->numNodes) return *entry.deployment->numNodes;
  if (const auto reference = recipeReference(entry.row)) {
    const int64_t stated = blamingRow(entry, reference, [&] {
      return nodesInRecipe(catalog, *reference, entry.recipe->fragments, rules);
    });
    if (stated > 0) return stated;
  }
  return blamingRow(entry, std::nullopt, [&] {
    return nodesOfRole(catalog, entry, WorkerRole::Prefill) +
           nodesOfRole(catalog, entry, WorkerRole::Decode);
  });
}

}  // namespace sweepd
