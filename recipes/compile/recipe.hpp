#pragma once

#include <set>

#include "recipes/base/json.hpp"
#include "recipes/base/names.hpp"
#include "recipes/base/time.hpp"
#include "recipes/base/worker_role.hpp"

/// Compiles srt-slurm recipes into processes. All of it is pure.
namespace sweepd::srt {

enum class Engine { Sglang, Vllm, Trtllm, Atom, TokenSpeed, TileRt };

constexpr auto namesOf(Engine /*tag*/) {
  using enum Engine;
  return std::to_array<Named<Engine>>({{Sglang, "sglang"},
                                       {Vllm, "vllm"},
                                       {Trtllm, "trtllm"},
                                       {Atom, "atom"},
                                       {TokenSpeed, "tokenspeed"},
                                       {TileRt, "tilert"}});
}

/// The first three mean that the one worker serves the client itself.
enum class FrontendType {
  Sglang,
  Vllm,
  TrtllmServe,
  Dynamo,
  SglangRouter,
  VllmRouter,
  Atomesh,
  Smg,
  TileRtRouter
};

constexpr auto namesOf(FrontendType /*tag*/) {
  using enum FrontendType;
  return std::to_array<Named<FrontendType>>({{Sglang, "sglang"},
                                             {Vllm, "vllm"},
                                             {TrtllmServe, "trtllm_serve"},
                                             {Dynamo, "dynamo"},
                                             {SglangRouter, "sglang-router"},
                                             {VllmRouter, "vllm-router"},
                                             {Atomesh, "atomesh"},
                                             {Smg, "smg"},
                                             {TileRtRouter, "tilert-router"}});
}

enum class ServiceType { Etcd, Nats, MooncakeMaster, MooncakeStore, LmcacheServer, Generic };

constexpr auto namesOf(ServiceType /*tag*/) {
  using enum ServiceType;
  return std::to_array<Named<ServiceType>>({{Etcd, "etcd"},
                                            {Nats, "nats"},
                                            {MooncakeMaster, "mooncake-master"},
                                            {MooncakeStore, "mooncake-store"},
                                            {LmcacheServer, "lmcache-server"},
                                            {Generic, "generic"}});
}

/// A `placement.node`. Those from `Prefill` on name several nodes.
enum class Place {
  Head,
  Infra,
  Dedicated,
  FirstDecode,
  LastDecode,
  Prefill,
  Decode,
  Aggregated,
  Workers,
  All
};

constexpr auto namesOf(Place /*tag*/) {
  using enum Place;
  return std::to_array<Named<Place>>({{Head, "head"},
                                      {Infra, "infra"},
                                      {Dedicated, "dedicated"},
                                      {FirstDecode, "first_decode"},
                                      {LastDecode, "last_decode"},
                                      {Prefill, "prefill"},
                                      {Decode, "decode"},
                                      {Aggregated, "agg"},
                                      {Workers, "workers"},
                                      {Workers, "compute"},
                                      {All, "all"}});
}

enum class ClientType { Custom, SaBench };

constexpr auto namesOf(ClientType /*tag*/) {
  return std::to_array<Named<ClientType>>(
      {{ClientType::Custom, "custom"}, {ClientType::SaBench, "sa-bench"}});
}

/// The workers of one role.
struct Role {
  WorkerRole kind = WorkerRole::Aggregated;
  Engine engine = Engine::Sglang;
  Json engineOptions;
  int64_t nodes = 0;  ///< 0 for a decode role on the nodes of prefill
  int64_t workers = 1;
  std::optional<int64_t> gpus;  ///< of each worker; without it they share out the role's nodes
  Json args;
  Strings extraArgs;
  Environment env;
  std::optional<Json> kvEvents;  ///< what it changes of the defaults
  std::string image;             ///< empty for the row's, here and below

  /// `prefill`, `decode` or `agg`.
  [[nodiscard]] std::string name() const {
    return kind == WorkerRole::Aggregated ? "agg" : nameOf(kind);
  }
};

struct Frontend {
  FrontendType type = FrontendType::Dynamo;
  Place place = Place::Head;
  int64_t mostInstances = 1;
  bool usesNginx = false;  ///< where there are several worker nodes
  std::optional<std::string> affinityHeader;
  bool bindsToFirstNuma = false;
  Json args;
  Environment env;
  std::string image;
};

struct ServiceProbe {
  std::string port;
  std::string path;  ///< empty where a listener is enough
};

struct Service {
  std::string name;
  ServiceType type = ServiceType::Generic;
  Place place = Place::Head;
  bool startsAfterFrontend = false;
  Strings command;  ///< in place of its type's
  Strings args;
  Environment env;
  std::string preamble;
  Json options;
  std::optional<ServiceProbe> probe;
  std::string image;
};

enum class DynamoSource { Pypi, Wheel, Revision };

constexpr auto namesOf(DynamoSource /*tag*/) {
  using enum DynamoSource;
  return std::to_array<Named<DynamoSource>>({{Pypi, "pypi"}, {Wheel, "wheel"}, {Revision, "rev"}});
}

struct Dynamo {
  bool installs = true;
  DynamoSource source = DynamoSource::Pypi;
  std::string version = "0.8.0";  ///< or the revision
  std::string requestPlane = "tcp";
  std::string eventPlane;
};

struct Client {
  ClientType type = ClientType::Custom;
  Place place = Place::Head;
  bool sharesSpareNode = true;
  Environment env;
  Json settings;  ///< the whole `benchmark` block
};

/// A recipe of either schema, with only what sweepd can run.
struct Recipe {
  /// Schema 1 is launched as srt-slurm 1.0.68 does, and schema 2 as its later versions do.
  bool isSchema1 = false;
  std::string modelPath;
  std::string gpuType;
  std::optional<int64_t> gpusPerNode;
  bool spreadsWorkers = false;
  std::vector<Role> roles;  ///< in the order in which they are placed
  Frontend frontend;
  Dynamo dynamo;
  std::vector<Service> services;  ///< with those that the front end implies
  Client client;
  Environment environment;
  std::string setupScript;
  Strings mounts;
  Strings sbatchArguments;
  Strings srunArguments;
  std::optional<Duration> timeLimit;
  Duration healthLimit{};
  bool namesModelFolder = false;  ///< it spells out /model, so the weights must be staged
  bool measuresPower = false;
  bool requiresPower = false;
  std::set<int> ownPorts;  ///< the numbers that it spelled out, and that are now placeholders

  [[nodiscard]] bool isDisaggregated() const { return roles.size() > 1; }
  [[nodiscard]] bool hasFrontend(FrontendType type) const { return frontend.type == type; }
  [[nodiscard]] bool usesDynamo() const { return hasFrontend(FrontendType::Dynamo); }
  [[nodiscard]] bool servesDirectly() const {
    return hasFrontend(FrontendType::Sglang) || hasFrontend(FrontendType::Vllm) ||
           hasFrontend(FrontendType::TrtllmServe);
  }
  /// Null when it has none.
  [[nodiscard]] const Service* service(ServiceType type) const {
    const auto found = std::ranges::find(services, type, &Service::type);
    return found == services.end() ? nullptr : &*found;
  }
};

}  // namespace sweepd::srt
