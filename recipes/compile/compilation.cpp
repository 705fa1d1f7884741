#include "recipes/compile/compilation.hpp"

#include "recipes/base/format.hpp"

namespace sweepd::srt {

std::string Compilation::port(const std::string& name, const std::vector<int64_t>& nodes,
                              int64_t span) {
  if (std::ranges::count(compiled.ports, name, &PortBlock::name) == 0) {
    compiled.ports.push_back({name, nodes});
  }
  addPortOffsets(name, 0, span);
  return placeholders::port(name);
}

void Compilation::addPortOffsets(const std::string& name, int first, int64_t count) {
  const auto block = std::ranges::find(compiled.ports, name, &PortBlock::name);
  SWEEPD_CHECK(block != compiled.ports.end());
  std::set offsets(block->offsets.begin(), block->offsets.end());
  for (int i = 0; i < count; ++i) offsets.insert(first + i);
  block->offsets.assign(offsets.begin(), offsets.end());
}

std::string Compilation::addFile(const std::string& name, std::string text) {
  compiled.files[name] = std::move(text);
  return fmt::format("{}/{}", recipe_paths::kLogs, name);
}

Strings Compilation::probedProcesses() const {
  Strings ids;
  for (const auto& process : compiled.processes) {
    if (process.probe && !process.probe->isAdvisory) ids.push_back(process.id);
  }
  return ids;
}

Environment Compilation::discoveryVariables() const {
  const std::string host = placeholders::host(topology.infra);
  Environment env;
  if (recipe.isSchema1 || recipe.service(ServiceType::Etcd) != nullptr) {
    env["ETCD_ENDPOINTS"] = fmt::format("http://{}:{}", host, placeholders::port("etcd"));
  }
  if (recipe.isSchema1 || recipe.service(ServiceType::Nats) != nullptr) {
    env["NATS_SERVER"] = fmt::format("nats://{}:{}", host, placeholders::port("nats"));
  }
  return env;
}

Environment Compilation::dynamoVariables() const {
  Environment env = discoveryVariables();
  env["DYN_SKIP_SGLANG_LOG_FORMATTING"] = "1";
  env["DYN_REQUEST_PLANE"] = recipe.dynamo.requestPlane;
  if (!recipe.dynamo.eventPlane.empty()) env["DYN_EVENT_PLANE"] = recipe.dynamo.eventPlane;
  return env;
}

Environment Compilation::wheelVariables() const {
  const Dynamo& dynamo = recipe.dynamo;
  if (dynamo.source != DynamoSource::Wheel) return {};
  return {{"DYNAMO_VERSION", dynamo.version},
          {"DYNAMO_WHEEL_NAME", fmt::format("ai_dynamo-{}-py3-none-any.whl", dynamo.version)}};
}

Strings Compilation::preparations() const {
  Strings names;
  if (!recipe.setupScript.empty()) names.emplace_back(kSetupScript);
  if (recipe.usesDynamo() && recipe.dynamo.installs) names.emplace_back(kInstallDynamo);
  return names;
}

}  // namespace sweepd::srt
