#include "recipes/compile/features.hpp"

#include "recipes/base/format.hpp"
#include "recipes/compile/recipe.hpp"
#include "recipes/srt/speculation.hpp"

namespace sweepd::srt {
namespace {

constexpr auto kTopKeys =
    "schema name model identity resources engine roles frontend dynamo services infra benchmark "
    "environment setup_script "
    "slurm health_check sbatch_directives srun_options telemetry observability profiling "
    "extra_mount container_mounts "
    "enable_config_dump reporting output";
constexpr auto kEngineKeys =
    "type connector dp_launch_mode set_visible_devices set_cuda_visible_devices "
    "allow_prefill_decode_colocation "
    "allow_prefill_decode_colocation_across_nodes served_model_name publish_metrics "
    "publish_events_and_metrics numa_memory_bind";
constexpr auto kFrontendKeys =
    "type args env placement enable_multiple_frontends num_additional_frontends container_image "
    "numa_bind "
    "nginx_container nginx_session_affinity nginx_session_affinity_header";
// srt-slurm's own client takes neither `tokenizer_mode` nor `aiperf_server_metrics`.
constexpr auto kBenchmarkKeys =
    "type command env placement colocate_with_frontend stream_output concurrencies isl osl "
    "req_rate random_range_ratio "
    "num_prompts_mult num_warmup_mult custom_tokenizer use_chat_template tokenizer_mode "
    "aiperf_server_metrics";
constexpr auto kServiceKeys =
    "name type enabled placement start command args env preamble options readiness container "
    "critical";
/// The others would take the job out of its pool, or out of sweepd's sight.
constexpr auto kSbatchKeys =
    "cpus-per-task cpus-per-gpu mem mem-per-gpu segment switches exclusive constraint comment";
constexpr auto kSrunKeys = "mem container-remap-root container-writable cpu-bind cpus-per-task";

Strings enginesBehind(FrontendType frontend) {
  using enum FrontendType;
  static const std::map<FrontendType, std::string_view> engines{
      {Sglang, "sglang"},
      {Vllm, "vllm"},
      {TrtllmServe, "trtllm"},
      {Dynamo, "sglang vllm trtllm tokenspeed"},
      {SglangRouter, "sglang"},
      {VllmRouter, "vllm"},
      {Atomesh, "atom"},
      {Smg, "sglang vllm tokenspeed"},
      {TileRtRouter, "vllm tilert"}};
  return words(engines.at(frontend));
}

class FeatureSearch {
 public:
  explicit FeatureSearch(const Json& recipe) : recipe_(recipe) {}

  std::set<std::string> run() && {
    allowKeys(recipe_, "", kTopKeys);
    allowKeys("model", "path container precision");
    allowKeys("resources", "gpu_type gpus_per_node spread_workers");
    allowKeys("infra", "");
    allowKeys("slurm", "time_limit");
    allowKeys("health_check", "max_attempts interval_seconds");
    allowKeys("sbatch_directives", kSbatchKeys);
    allowKeys("srun_options", kSrunKeys);
    allowKeys("dynamo", "install source request_plane event_plane");
    allowKeys(dig(recipe_, {"dynamo", "source"}), "dynamo.source.", "pypi wheel rev");
    allowValues(dig(recipe_, {"profiling", "type"}), "profiling.type", {"none"});
    allowValues(dig(recipe_, {"observability", "enabled"}), "observability.enabled", {"false"});
    searchFrontendAndClient();
    if (field(recipe_, "roles").empty()) missing_.emplace("no roles");
    allowKeys("roles", field(recipe_, "roles").contains("agg") ? "agg" : "prefill decode");
    for (const auto& role : field(recipe_, "roles")) searchRole(role);
    for (const auto& service : field(recipe_, "services")) searchService(service);
    return std::move(missing_);
  }

 private:
  void allowKeys(const Json& block, const std::string& prefix, std::string_view keys) {
    if (!block.is_object()) return;
    const Strings known = words(keys);
    for (const auto& [key, value] : block.items()) {
      const bool isOff =
          value.is_null() || value == false || (value.is_structured() && value.empty());
      if (!isOff && !contains(known, key)) missing_.insert(prefix + key);
    }
  }

  void allowKeys(const std::string& name, std::string_view keys) {
    allowKeys(field(recipe_, name), name + ".", keys);
  }

  void allowValues(const Json& value, const std::string& name, const Strings& known) {
    if (!value.is_null() && !contains(known, textOf(value))) {
      missing_.insert(name + ": " + textOf(value));
    }
  }

  void allowPlaces(const Json& block, const std::string& name, const Strings& places) {
    allowKeys(field(block, "placement"), name + ".placement.", "node");
    allowValues(dig(block, {"placement", "node"}), name + ".placement.node", places);
  }

  void searchFrontendAndClient() {
    allowKeys("frontend", kFrontendKeys);
    allowValues(dig(recipe_, {"frontend", "type"}), "frontend.type", allNames<FrontendType>());
    allowPlaces(field(recipe_, "frontend"), "frontend", {"head", "dedicated", "first_decode"});
    allowKeys("benchmark", kBenchmarkKeys);
    allowValues(unlessEmpty(textOf(dig(recipe_, {"benchmark", "type"}))).value_or("manual"),
                "benchmark.type", allNames<ClientType>());
    allowPlaces(field(recipe_, "benchmark"), "benchmark", {"head", "dedicated", "last_decode"});
    if (frontend() == FrontendType::TrtllmServe && field(recipe_, "roles").size() > 1) {
      missing_.emplace("disaggregation behind trtllm_serve");
    }
  }

  [[nodiscard]] std::optional<FrontendType> frontend() const {
    const std::string name = textOf(dig(recipe_, {"frontend", "type"}));
    return name.empty() ? FrontendType::Dynamo : parseEnum<FrontendType>(name);
  }

  void searchRole(const Json& role) {
    allowKeys(role, "roles.*.",
              "nodes workers gpus args extra_args env kv_events engine container");
    const Json& owner = role.contains("engine") ? role : recipe_;
    const Json& options = field(owner, "engine");
    const std::string engine = unlessEmpty(engineTypeOf(owner)).value_or("sglang");
    allowKeys(options, "engine.", kEngineKeys);
    allowValues(engine, "engine", allNames<Engine>());
    allowValues(field(options, "dp_launch_mode"), "engine.dp_launch_mode", {"per_node", "per_gpu"});
    allowValues(field(options, "numa_memory_bind"), "engine.numa_memory_bind", {"true", "false"});
    const auto type = frontend();
    if (type && parseEnum<Engine>(engine) && !contains(enginesBehind(*type), engine)) {
      missing_.insert(fmt::format("{} behind {}", engine, *type));
    }

    const Json& args = field(role, "args");
    for (const Json* connector : {&field(options, "connector"), &field(args, "connector")}) {
      const bool isWrittenOut = textOf(*connector).starts_with('{');
      if (!isWrittenOut) {
        allowValues(*connector, "connector", {"", "none", "null", "nixl", "lmcache", "mooncake"});
      }
    }
    for (const auto* key :
         {"grpc", "grpc-mode", "extra-kv-connectors", "mooncake-connector-config"}) {
      if (!field(args, key).is_null() && field(args, key) != false) {
        missing_.insert(std::string("args.") + key);
      }
    }
  }

  void searchService(const Json& service) {
    if (isLeftOut(service)) return;
    const std::string type = unlessEmpty(textOf(service, "type")).value_or("generic");
    allowValues(type, "services.type", allNames<ServiceType>());
    allowKeys(service, "services.", kServiceKeys);
    allowKeys(field(service, "options"), "services.options.",
              "max_payload_mb store_config worker_env");
    allowKeys(field(service, "readiness"), "services.readiness.",
              "port tcp http timeout_seconds interval_seconds");
    allowPlaces(service, "services", allNames<Place>());
    // sweepd ends an attempt when any of its services ends.
    const bool isCritical =
        service.contains("critical") ? isTrue(service, "critical") : type != "generic";
    if (!isCritical) missing_.emplace("a service that is not critical");
  }

  const Json& recipe_;
  std::set<std::string> missing_;
};

}  // namespace

std::set<std::string> missingFeatures(const Json& recipe) { return FeatureSearch(recipe).run(); }

bool isLeftOut(const Json& service) {
  const std::string type = textOf(service, "type");
  return field(service, "enabled") == false || type == "otel-collector" ||
         type.ends_with("-exporter");
}

}  // namespace sweepd::srt
