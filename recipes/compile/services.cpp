#include "recipes/compile/services.hpp"

#include "recipes/base/format.hpp"
#include "recipes/base/problems.hpp"
#include "recipes/compile/arguments.hpp"
#include "recipes/compile/own_ports.hpp"

namespace sweepd::srt {
namespace {

constexpr int64_t kBytesPerMegabyte = 1'048'576;

void listenOn(Process& process, const std::string& port, const std::string& path = "") {
  process.program.port = port;
  process.probe = {.path = path};
}

// etcd and NATS are static programs that images need not hold, so they run on the host.
void makeEtcd(Compilation& job, Process& process) {
  const auto& nodes = process.program.nodes;
  const std::string port = job.port("etcd", nodes);
  const std::string peer = "http://127.0.0.1:" + job.port("etcd-peer", nodes);
  process.program.argv = {"/configs/etcd",
                          "--data-dir",
                          fmt::format("{}/etcd", placeholders::kScratch),
                          "--listen-client-urls",
                          "http://0.0.0.0:" + port,
                          "--advertise-client-urls",
                          fmt::format("http://{}:{}", placeholders::ip(nodes[0]), port),
                          "--listen-peer-urls",
                          peer,
                          "--initial-advertise-peer-urls",
                          peer,
                          "--initial-cluster",
                          "default=" + peer};
  process.program.runsOnHost = true;
  listenOn(process, port, "/health");
}

void makeNats(Compilation& job, const Service& service, Process& process) {
  const std::string port = job.port("nats", process.program.nodes);
  const std::string store = fmt::format("{}/nats", placeholders::kScratch);
  Strings& argv = process.program.argv;
  argv = {"/configs/nats-server", "-js", "-sd", store};
  if (const int64_t megabytes = integerOf(service.options, "max_payload_mb"); megabytes > 0) {
    constexpr int64_t kMostMegabytes = 2047;
    // NATS refuses a payload above its limit of pending bytes, which is 64 MB unless it is raised.
    constexpr int64_t kUsualPending = 64;
    if (megabytes > kMostMegabytes) throw InputError("`max_payload_mb` is above what NATS takes");
    argv = {"/configs/nats-server", "-c",
            job.addFile(
                "nats.conf",
                fmt::format("max_payload: {}\nmax_pending: {}\njetstream {{ store_dir: \"{}\" }}\n",
                            megabytes * kBytesPerMegabyte,
                            std::max(megabytes, kUsualPending) * kBytesPerMegabyte, store))};
  }
  append(argv, {"--port", port});
  process.program.runsOnHost = true;
  listenOn(process, port);
}

void makeMooncakeMaster(Compilation& job, const Service& service, Process& process) {
  const auto& nodes = process.program.nodes;
  const std::string port = job.port("mooncake", nodes);
  process.program.argv = {"mooncake_master",
                          "--port=" + port,
                          "--enable_http_metadata_server=true",
                          "--http_metadata_server_port=" + job.port("mooncake-metadata", nodes),
                          "--eviction_high_watermark_ratio=0.9",
                          "--default_kv_lease_ttl=10000",
                          "--rpc_thread_num=16",
                          "--enable_metric_reporting=true",
                          "--metrics_port=" + job.port("mooncake-metrics", nodes)};
  listenOn(process, port);
  if (job.recipe.roles.front().engine != Engine::Vllm) return;
  Json config = field(service.options, "store_config");
  config["master_server_address"] = placeholders::ip(nodes[0]) + ":" + port;
  job.addFile("mooncake_store_config.json", dump(config, 2));
}

void makeMooncakeStore(const Compilation& job, Process& process) {
  const std::string infra = placeholders::ip(job.topology.infra);
  process.program.argv = {"python", "-m", "mooncake.mooncake_store_service"};
  process.env.emplace("MOONCAKE_LOCAL_HOSTNAME", placeholders::ip(process.program.nodes[0]));
  process.env["MOONCAKE_MASTER"] = fmt::format("{}:{}", infra, placeholders::port("mooncake"));
  process.env["MOONCAKE_TE_META_DATA_SERVER"] =
      fmt::format("http://{}:{}/metadata", infra, placeholders::port("mooncake-metadata"));
}

void makeLmcacheServer(Compilation& job, Process& process) {
  const auto nodes = job.topology.nodesAt(Place::All);
  const std::string http = job.port(ownPortName(kLmcacheHttpPort), nodes);
  process.program.argv = {"lmcache",     "server",  "--host",
                          "0.0.0.0",     "--port",  job.port(ownPortName(kLmcachePort), nodes),
                          "--http-host", "0.0.0.0", "--http-port",
                          http};
  listenOn(process, http, "/healthcheck");
}

/// srtctl's own placeholders, in what a recipe writes for a service.
std::string withNodes(std::string text, const Compilation& job, int64_t node) {
  const Topology& topology = job.topology;
  const Environment values{{"{node}", placeholders::host(node)},
                           {"{node_ip}", placeholders::ip(node)},
                           {"{node_id}", std::to_string(node)},
                           {"{head_node}", placeholders::host(topology.head)},
                           {"{head_ip}", placeholders::ip(topology.head)},
                           {"{infra_node}", placeholders::host(topology.infra)},
                           {"{infra_ip}", placeholders::ip(topology.infra)},
                           {"{master_port}", placeholders::port("mooncake")},
                           {"{metadata_port}", placeholders::port("mooncake-metadata")},
                           {"{gpus_per_node}", std::to_string(topology.gpusPerNode)}};
  for (const auto& [name, value] : values) text = replaceAll(text, name, value);
  return text;
}

Process serviceProcess(Compilation& job, const Service& service, int64_t node) {
  Process process{.program = {.role = nameOf(service.type),
                              .preamble = withNodes(service.preamble, job, node),
                              .nodes = {node},
                              .image = service.image},
                  .env = service.env};
  Strings& argv = process.program.argv;
  switch (service.type) {
    case ServiceType::Etcd:
      makeEtcd(job, process);
      break;
    case ServiceType::Nats:
      makeNats(job, service, process);
      break;
    case ServiceType::MooncakeMaster:
      makeMooncakeMaster(job, service, process);
      break;
    case ServiceType::MooncakeStore:
      makeMooncakeStore(job, process);
      break;
    case ServiceType::LmcacheServer:
      makeLmcacheServer(job, process);
      break;
    case ServiceType::Generic:
      process.env.merge(job.discoveryVariables());
      break;
  }
  if (!service.command.empty()) argv = service.command;
  append(argv, service.args);
  if (argv.empty()) throw InputError("the service `" + service.name + "` has no `command`");
  for (auto& word : argv) word = withNodes(word, job, node);
  for (auto& [name, value] : process.env) value = withNodes(value, job, node);
  if (service.probe) listenOn(process, service.probe->port, service.probe->path);
  return process;
}

void addService(Compilation& job, const Service& service) {
  const bool isDiscovery = service.type == ServiceType::Etcd || service.type == ServiceType::Nats;
  const bool isOnInfra = isDiscovery || service.type == ServiceType::MooncakeMaster;
  const auto nodes = job.topology.nodesAt(isOnInfra ? Place::Infra : service.place);
  const Strings earlier = isOnInfra ? Strings{} : job.probedProcesses();
  for (const int64_t node : nodes) {
    Process process = serviceProcess(job, service, node);
    process.id = nodes.size() == 1 ? service.name : fmt::format("{}.{}", service.name, node);
    process.after = earlier;
    job.compiled.processes.push_back(std::move(process));
  }
}

}  // namespace

void addEarlyServices(Compilation& job) {
  for (const auto& service : job.recipe.services) {
    if (!service.startsAfterFrontend) addService(job, service);
  }
}

void addLateServices(Compilation& job) {
  for (const auto& service : job.recipe.services) {
    if (service.startsAfterFrontend) addService(job, service);
  }
}

}  // namespace sweepd::srt
