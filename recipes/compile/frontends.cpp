#include "recipes/compile/frontends.hpp"

#include "recipes/base/format.hpp"
#include "recipes/compile/arguments.hpp"

namespace sweepd::srt {
namespace {

constexpr auto kNginxImage = "nginx:1.27.4";

// Without an image of its own nginx runs as any user, so it writes to none of its usual folders. In
// a container it is root, and there is no other user to switch to.
constexpr auto kNginxConfig = R"(user root;
worker_processes auto;
pid {scratch}/nginx.pid;
error_log stderr;
events {{
  worker_connections 65535;
  multi_accept on;
}}
http {{
  access_log off;
  client_max_body_size 45m;
  keepalive_timeout 600s;
  client_body_temp_path {scratch}/nginx-body;
  proxy_temp_path {scratch}/nginx-proxy;
  fastcgi_temp_path {scratch}/nginx-fastcgi;
  uwsgi_temp_path {scratch}/nginx-uwsgi;
  scgi_temp_path {scratch}/nginx-scgi;
{sessions}  upstream frontends {{
{upstreams}    keepalive 512;
    keepalive_timeout 600s;
  }}
  server {{
    listen {port};
    location / {{
      proxy_pass http://frontends;
      proxy_http_version 1.1;
      proxy_set_header Connection "";
      proxy_buffering off;
      proxy_read_timeout 24h;
      proxy_send_timeout 24h;
    }}
  }}
}}
)";

bool takesTokenSpeed(const Recipe& recipe) {
  return recipe.hasFrontend(FrontendType::Smg) && recipe.roles.front().engine == Engine::TokenSpeed;
}

std::string urlOf(const Compilation& job, const Endpoint& endpoint) {
  if (!takesTokenSpeed(job.recipe)) return "http://" + endpoint.address();
  return fmt::format("tcp://{}:{}", placeholders::ip(job.topology.frontends.front()),
                     endpoint.sidePort);
}

Strings workerUrls(const Compilation& job) {
  const Recipe& recipe = job.recipe;
  const char* mode = recipe.hasFrontend(FrontendType::VllmRouter) ? "--vllm-pd-disaggregation"
                                                                  : "--pd-disaggregation";
  Strings flags{recipe.isDisaggregated() ? mode : "--worker-urls"};
  for (const auto& endpoint : job.endpoints) {
    if (recipe.isDisaggregated()) flags.push_back("--" + endpoint.worker->role->name());
    flags.push_back(urlOf(job, endpoint));
    const bool tellsSidePort = endpoint.worker->is(WorkerRole::Prefill) &&
                               !endpoint.sidePort.empty() && !takesTokenSpeed(recipe);
    if (tellsSidePort) flags.push_back(endpoint.sidePort);
  }
  return flags;
}

Strings tileRtRouter(const Compilation& job) {
  Strings prefills;
  Strings decodes{"--decode"};
  for (const auto& endpoint : job.endpoints) {
    if (endpoint.worker->is(WorkerRole::Prefill)) {
      prefills.push_back(urlOf(job, endpoint));
    } else {
      decodes.push_back(fmt::format("{}:{}:{}", placeholders::ip(endpoint.node), endpoint.sidePort,
                                    endpoint.port));
    }
  }
  Strings argv{"python", "-m", "tilert.pd_vllm.pd_router", "--vllm-url", join(prefills, ",")};
  append(argv, decodes);
  return argv;
}

/// What a router needs beyond its workers and its port. The recipe's own arguments win.
Json routerDefaults(const Compilation& job) {
  const Recipe& recipe = job.recipe;
  const Role& role = recipe.roles.front();
  Json defaults = Json::object();
  if (recipe.hasFrontend(FrontendType::Atomesh)) defaults["backend"] = "atom";
  if (takesTokenSpeed(recipe)) {
    defaults = {{"backend", "tokenspeed"},
                {"model", job.model},
                {"tokenizer-path", argument(role.args, "tokenizer")}};
    if (job.servedName != job.model) defaults["model-alias"] = job.servedName + "=" + job.model;
  }
  if (!recipe.hasFrontend(FrontendType::VllmRouter)) return defaults;
  if (const int64_t ranks = job.endpoints.front().dataParallelRanks; ranks > 1) {
    defaults["intra-node-data-parallel-size"] = ranks;
  }
  defaults["worker-startup-timeout-secs"] = recipe.healthLimit / 1s;
  if (field(role.args, "connector") == "mooncake" ||
      field(role.engineOptions, "connector") == "mooncake") {
    defaults["kv-connector"] = "mooncake";
  }
  return defaults;
}

Strings routerCommand(Compilation& job, const Process& router) {
  using enum FrontendType;
  static const std::map<FrontendType, Strings> programs{
      {SglangRouter, {"python", "-m", "sglang_router.launch_router"}},
      {VllmRouter, {"vllm-router"}},
      {Atomesh, {"atomesh", "launch"}},
      {Smg, {"smg", "launch"}}};
  const Recipe& recipe = job.recipe;
  const bool isTileRt = recipe.hasFrontend(TileRtRouter);
  Strings argv = isTileRt ? tileRtRouter(job) : programs.at(recipe.frontend.type);
  if (!isTileRt) append(argv, workerUrls(job));
  append(argv, {"--host", "0.0.0.0", "--port", router.program.port});

  Json args = recipe.frontend.args;
  dropArguments(args, {"port", "prometheus-port"});
  Json defaults = routerDefaults(job);
  for (const auto& [key, value] : args.items()) defaults.erase(replaceAll(key, "_", "-"));
  append(argv, flagsOf(defaults, {}));
  append(argv, flagsOf(args, {.keepsUnderscores = recipe.isSchema1, .repeatsFlagOfList = true}));
  // Each of the others binds 29000 for its metrics unless it is told otherwise.
  if (!isTileRt) {
    append(argv, {"--prometheus-port", job.port("metrics:" + router.id, router.program.nodes)});
  }
  return argv;
}

Probe probeOf(const Compilation& job) {
  if (job.recipe.usesDynamo()) return {.path = "/health", .workers = job.dynamoInstances};
  if (job.recipe.hasFrontend(FrontendType::TileRtRouter)) return {.path = "/health"};
  const bool countsRanks = job.recipe.hasFrontend(FrontendType::VllmRouter);
  Probe probe{.path = "/workers"};
  for (const auto& endpoint : job.endpoints) {
    probe.workers[endpoint.worker->is(WorkerRole::Prefill) ? "prefill" : "decode"] +=
        countsRanks ? endpoint.dataParallelRanks : 1;
  }
  return probe;
}

void makeDynamoFrontend(const Compilation& job, Process& process) {
  Json args = job.recipe.frontend.args;
  dropArguments(args, {"http-port"});
  process.program.argv = {"python3", "-m", "dynamo.frontend",
                          "--http-port=" + process.program.port};
  append(process.program.argv, flagsOf(args, {.keepsUnderscores = true}));
  process.program.before = job.preparations();
  process.env = job.dynamoVariables();
  overlay(process.env, job.wheelVariables());
}

Process frontendProcess(Compilation& job, size_t index) {
  const Recipe& recipe = job.recipe;
  const int64_t node = job.topology.frontends[index];
  const std::string id = fmt::format("frontend{}", index);
  const bool isEntrance = !job.topology.nginx;
  Process process{
      .id = id,
      .program = {.role = "frontend",
                  .nodes = {node},
                  .image = recipe.frontend.image,
                  .port = isEntrance ? job.publicPort() : job.port("frontend:" + id, {node}),
                  .isEntrance = isEntrance},
      .probe = probeOf(job)};
  if (recipe.usesDynamo()) {
    makeDynamoFrontend(job, process);
  } else {
    process.program.argv = routerCommand(job, process);
    const bool isInstalledBySetup = !recipe.hasFrontend(FrontendType::SglangRouter) &&
                                    !recipe.hasFrontend(FrontendType::Atomesh);
    if (isInstalledBySetup) process.program.before = job.preparations();
  }
  if (recipe.usesDynamo() || !recipe.isSchema1) overlay(process.env, recipe.environment);
  overlay(process.env, recipe.frontend.env);
  if (recipe.frontend.bindsToFirstNuma) {
    process.program.argv.insert(process.program.argv.begin(),
                                {"numactl", "--cpunodebind=0", "--membind=0"});
  }
  return process;
}

Process nginxProcess(Compilation& job, const std::vector<Process>& frontends) {
  std::string sessions;
  std::string upstreams;
  if (const auto& header = job.recipe.frontend.affinityHeader) {
    // A request without the header goes to any front end.
    sessions = fmt::format(
        "  map $http_{0} $session {{\n    \"\" $request_id;\n    default $http_{0};\n  }}\n",
        lowercase(variableName(*header)));
    upstreams = "    hash $session consistent;\n";
  }
  Process nginx{.id = "nginx", .probe = probeOf(job)};
  for (const auto& frontend : frontends) {
    upstreams += fmt::format("    server {}:{};\n", placeholders::ip(frontend.program.nodes[0]),
                             frontend.program.port);
    nginx.after.push_back(frontend.id);
  }
  const std::string file = job.addFile(
      "nginx.conf", fmt::format(kNginxConfig, fmt::arg("scratch", placeholders::kScratch),
                                fmt::arg("sessions", sessions), fmt::arg("upstreams", upstreams),
                                fmt::arg("port", job.publicPort())));
  nginx.program = {.role = "nginx",
                   .argv = {"bash", "-c", fmt::format("nginx -c {} -g 'daemon off;'", file)},
                   .nodes = {job.topology.entrance()},
                   .image = kNginxImage,
                   .port = job.publicPort(),
                   .isEntrance = true};
  return nginx;
}

}  // namespace

void addFrontends(Compilation& job) {
  // So a router starts once its workers answer, and its own time limit for them cannot pass.
  const Strings earlier = job.probedProcesses();
  std::vector<Process> frontends;
  for (size_t i = 0; i < job.topology.frontends.size(); ++i) {
    frontends.push_back(frontendProcess(job, i));
    frontends.back().after = earlier;
  }
  append(job.compiled.processes, frontends);
  if (job.topology.nginx) job.compiled.processes.push_back(nginxProcess(job, frontends));
}

}  // namespace sweepd::srt
