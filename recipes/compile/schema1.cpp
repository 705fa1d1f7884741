#include "recipes/compile/schema1.hpp"

namespace sweepd::srt {
namespace {

/// Removes the member, and gives it. Null when there is none.
Json take(Json& block, const std::string& key) {
  if (!block.contains(key)) return nullptr;
  Json value = std::move(block[key]);
  block.erase(key);
  return value;
}

void setUnlessNull(Json& block, const char* key, Json value) {
  if (!value.is_null()) block[key] = std::move(value);
}

void moveRoles(Json& recipe, Json& backend) {
  Json& resources = recipe["resources"];
  Json configs = take(backend, textOf(backend, "type") + "_config");
  const Json events = take(backend, "kv_events_config");
  for (const std::string name : {"prefill", "decode", "agg"}) {
    const std::string longName = name == "agg" ? "aggregated" : name;
    Json role = Json::object();
    setUnlessNull(role, "nodes", take(resources, name + "_nodes"));
    setUnlessNull(role, "workers", take(resources, name + "_workers"));
    setUnlessNull(role, "gpus", take(resources, "gpus_per_" + name));
    setUnlessNull(role, "args", take(configs, longName));
    setUnlessNull(role, "env", take(backend, longName + "_environment"));
    setUnlessNull(role, "kv_events",
                  events == true ? Json(name != "agg") : field(events, longName));
    if (integerOf(role, "workers") > 0) recipe["roles"][name] = std::move(role);
  }
}

void moveServices(Json& recipe, Json& backend) {
  Json& infra = recipe["infra"];
  const Json placement{
      {"node", take(infra, "etcd_nats_dedicated_node") == true ? "dedicated" : "infra"}};
  const Json payload = take(infra, "nats_max_payload_mb");
  const bool startsDiscovery = dig(recipe, {"frontend", "type"}) != "vllm";
  Json services = Json::array();
  if (startsDiscovery) {
    services.push_back({{"name", "nats"},
                        {"type", "nats"},
                        {"placement", placement},
                        {"options", {{"max_payload_mb", payload}}}});
    services.push_back({{"name", "etcd"}, {"type", "etcd"}, {"placement", placement}});
  }
  if (Json store = take(backend, "mooncake_kv_store"); store.is_object()) {
    Json master{{"name", "mooncake-master"},
                {"type", "mooncake-master"},
                {"args", take(store, "master_extra_args")}};
    master["options"] = {{"store_config", take(store, "store_config")},
                         {"worker_env", take(store, "env")}};
    master.update(store);
    services.push_back(std::move(master));
  }
  recipe["services"] = std::move(services);
}

void movePlacement(Json& block, const char* placeKey, const char* dedicatedKey) {
  Json place = take(block, placeKey);
  if (take(block, dedicatedKey) == true) place = "dedicated";
  if (!place.is_null()) block["placement"]["node"] = std::move(place);
}

void moveDynamoSource(Json& dynamo) {
  for (const auto& [old, current] :
       {std::pair{"version", "pypi"}, {"wheel", "wheel"}, {"hash", "rev"}}) {
    if (Json value = take(dynamo, old); !value.is_null()) {
      dynamo["source"] = {{current, std::move(value)}};
    }
  }
}

}  // namespace

Json inShapeOfSchema2(Json recipe) {
  if (!isSchema1(recipe)) return recipe;
  Json backend = take(recipe, "backend");
  if (!backend.contains("type")) backend["type"] = "sglang";
  // Adding a member moves the others, so all that the steps refer to is there before.
  for (const auto* key :
       {"roles", "infra", "services", "frontend", "benchmark", "dynamo", "resources"}) {
    if (!recipe.contains(key)) recipe[key] = nullptr;
  }
  moveRoles(recipe, backend);
  moveServices(recipe, backend);
  movePlacement(recipe["frontend"], "orchestrator_placement", "dedicated_node");
  movePlacement(recipe["benchmark"], "client_placement", "client_dedicated_node");
  moveDynamoSource(recipe["dynamo"]);
  if (dig(recipe, {"frontend", "type"}) == "sglang") recipe["frontend"]["type"] = "sglang-router";
  recipe["engine"] = std::move(backend);
  return recipe;
}

}  // namespace sweepd::srt
