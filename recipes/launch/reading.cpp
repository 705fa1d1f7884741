#include "recipes/launch/reading.hpp"

#include <regex>

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

constexpr auto kBoundRecipeKey = "bound-recipe";

/// Whether a launch must also pass the rules for new ones. Put every new rule behind `Checked`.
enum class Strictness { Checked, AsStored };

bool isServiceName(const std::string& name) {
  return name.size() <= 40 && isVariableName(replaceAll(name, "-", "_"));
}

bool usesConcurrency(const std::string& command) {
  static const std::regex use(R"(\$\{?[#!]?CONC(_LIST)?\b|\(\([^)]{0,200}\bCONC\b)");
  return std::ranges::any_of(split(command, '\n'),
                             [](const auto& line) { return std::regex_search(line, use); });
}

void checkReadiness(const Readiness& ready, const Fields& fields) {
  const bool isPath =
      ready.path.starts_with('/') && ready.path.find_first_of(" \r\n") == std::string::npos;
  if (!ready.path.empty() && !isPath) {
    fields.error("path", "must start with `/` and hold no spaces");
  }
  if (std::ranges::any_of(ready.ports, [](int64_t port) { return port > UINT16_MAX; })) {
    fields.error("ports", "a port is at most 65535");
  }
  fields.rejectUnknown();
}

void checkService(const Service& service, const Fields& fields) {
  if (!isServiceName(service.name) || service.name == "client") {
    fields.error("name", "use up to 40 letters, digits, `-` and `_`, and not `client`");
  }
  if (service.role && service.node) {
    fields.error("node", "a service with a `role` is placed by its workers");
  }
  if (!service.srunArguments.empty() && !service.srunArguments.front().starts_with('-')) {
    fields.error("srun-args", "write each as an option, such as --mpi=pmix");
  }
  for (const auto& port : service.ports) {
    if (isServiceName(port)) continue;
    fields.error("ports", "`" + port + "` cannot name a variable; use letters, digits and `_`");
  }
  fields.rejectUnknown();
}

void checkLaunch(const Launch& launch, const Fields& fields) {
  const bool hasServices = !launch.services.empty();
  if (hasServices && launch.ready) {
    fields.error("ready", "beside `services`, put `ready` on the service");
  }
  if (launch.compilesRecipe() && (hasServices || launch.submitsJobs || launch.speculation)) {
    fields.error(
        "recipe",
        "a compiled recipe takes the place of `services`, `submits-jobs` and `speculation`");
  }
  if (hasServices && launch.submitsJobs) {
    fields.error("submits-jobs", "cannot stand beside `services`");
  }
  if (launch.shareServer && !hasServices) {
    fields.error("share-server", "needs `services`, since sweepd must start the server itself");
  }
  if (!launch.shareServer && !launch.reset.empty()) {
    fields.warn("reset", "has no effect without `share-server: true`");
  }
  if (launch.workspace && !launch.workspace->starts_with('/')) {
    fields.error("workspace", "must be an absolute path");
  }
  for (const auto& service : launch.services) {
    if (!launch.shareServer || !usesConcurrency(service.command)) continue;
    fields.error("share-server", "the service `" + service.name +
                                     "` uses CONC, so one start cannot serve every concurrency");
  }
  fields.rejectUnknown();
}

enum class ReadyOf { Service, Script };

std::optional<Readiness> readReadiness(Fields& parent, ReadyOf owner, Strictness strictness) {
  if (!parent.has("ready")) return std::nullopt;
  Fields fields = parent.child("ready");
  Readiness ready{.path = fields.text("path", "/health"),
                  .completion = fields.flag("completion"),
                  .model = unlessEmpty(fields.text("model")),
                  .countWorkers = fields.flag("count-workers", true),
                  .stall = fields.duration("stall", Readiness::kStall),
                  .limit = fields.duration("limit", Readiness::kLimit),
                  .logs = fields.texts("logs"),
                  .ports = fields.integers("ports")};
  if (owner == ReadyOf::Script && !fields.has("logs")) ready.logs = {"server.log", "results/*.log"};
  if (owner == ReadyOf::Script && ready.completion) {
    fields.warn("completion",
                "has no effect: a script starts measuring by itself, and a probe would disturb it");
  }
  if (strictness == Strictness::Checked) checkReadiness(ready, fields);
  return ready;
}

/// A list of names, or a mapping of names to how many ports in a row each stands for.
void readPorts(Fields& fields, Service& service) {
  constexpr int64_t kWidestSpan = 1024;
  const auto ports = fields.get("ports");
  if (!ports || ports->kind != yaml::Kind::Map) {
    service.ports = fields.texts("ports");
    return;
  }
  Fields spans = fields.child("ports");
  for (const auto& [name, count] : ports->members) {
    service.ports.push_back(name->text);
    service.portSpans[name->text] = static_cast<int>(spans.integer(name->text, 1, 1, kWidestSpan));
  }
}

Service readService(Fields fields, Strictness strictness) {
  fields.require({"name", "command"});
  Service service{.name = fields.text("name", "server"),
                  .command = fields.text("command"),
                  .role = fields.choice<WorkerRole>("role"),
                  .srunArguments = fields.texts("srun-args"),
                  .after = fields.texts("after"),
                  .node = unlessEmpty(fields.text("node")),
                  .env = fields.environment("env"),
                  .ready = readReadiness(fields, ReadyOf::Service, strictness)};
  readPorts(fields, service);
  if (strictness == Strictness::Checked) checkService(service, fields);
  return service;
}

std::vector<Service> inStartOrder(std::vector<Service> waiting, const Fields& launch) {
  std::vector<Service> ordered;
  const auto isOrdered = [&](const std::string& name) {
    return std::ranges::count(ordered, name, &Service::name) > 0;
  };
  while (!waiting.empty()) {
    const auto next = std::ranges::find_if(waiting, [&](const Service& service) {
      return std::ranges::all_of(service.after, isOrdered);
    });
    if (next == waiting.end()) {
      launch.error("services", "`after` of `" + waiting[0].name +
                                   "` names an unknown service or forms a cycle");
      break;
    }
    ordered.push_back(std::move(*next));
    waiting.erase(next);
  }
  return ordered;
}

std::vector<Service> readServices(Fields& launch, Strictness strictness) {
  std::vector<Service> services;
  for (const auto& node : launch.list("services")) {
    const std::string path = fmt::format("services[{}]", services.size());
    Service service = readService(launch.nested(node, path), strictness);
    if (std::ranges::count(services, service.name, &Service::name) > 0) {
      launch.error("services", "two services are named `" + service.name + "`");
    }
    services.push_back(std::move(service));
  }
  return inStartOrder(std::move(services), launch);
}

std::optional<Speculation> readSpeculation(Fields& launch, Strictness strictness) {
  if (!launch.has("speculation")) return std::nullopt;
  Fields fields = launch.child("speculation");
  fields.require({"method", "draft-length"});
  Speculation speculation{
      .method = fields.text("method"),
      .draftLength = fields.integer("draft-length", 1, 1, 64),
      .mode = fields.choice("mode", {"thinking_on", "thinking_off"}, "thinking_on"),
      .curve = unlessEmpty(fields.text("curve")),
      .config = Json::object()};
  for (const auto& [key, value] : fields.members("config")) {
    speculation.config[key->text] = yaml::toJson(*value);
  }
  if (strictness == Strictness::Checked) fields.rejectUnknown();
  return speculation;
}

std::map<std::string, Strings> readMatch(Fields& launch) {
  std::map<std::string, Strings> match;
  for (const auto& [key, value] : launch.members("match")) {
    const auto patterns = value->kind == yaml::Kind::List ? value->items : std::vector{value};
    for (const auto& pattern : patterns) {
      // `yes` and `True` must match a row's `true`.
      const bool isBoolean = pattern->kind == yaml::Kind::Boolean;
      match[key->text].push_back(isBoolean ? textOf(yaml::toJson(*pattern)) : pattern->text);
    }
  }
  return match;
}

/// Environment values keep their spelling: `0.80` and `1.10` must not pass through a number.
Json definitionOf(const Fields& fields, const Launch& launch) {
  const bool isMapping = fields.node()->kind == yaml::Kind::Map;
  Json definition = isMapping ? yaml::toJson(*fields.node()) : Json::object();
  definition.erase("preset");
  definition.erase("match");
  definition["name"] = launch.name;
  definition["env"] = launch.env;
  if (!field(definition, "services").is_array()) return definition;
  for (auto& service : definition["services"]) {
    const auto known = std::ranges::find(launch.services, textOf(service, "name"), &Service::name);
    if (known != launch.services.end()) service["env"] = known->env;
  }
  return definition;
}

Launch readLaunch(Fields fields, const std::string& fallbackName, Strictness strictness) {
  Launch launch;
  launch.where = fields.where();
  launch.name = fields.text("name", fields.text("preset", fallbackName));
  launch.recipeUse = fields.choice<RecipeUse>("recipe");
  if (!launch.compilesRecipe()) fields.require({"run"});
  launch.match = readMatch(fields);
  if (fields.has("inputs")) launch.inputs = fields.texts("inputs");
  launch.services = readServices(fields, strictness);
  launch.run = fields.text("run");
  launch.eval = fields.text("eval");
  launch.process = fields.text("process");
  launch.preflight = fields.text("preflight");
  launch.reset = fields.text("reset");
  launch.ready = readReadiness(fields, launch.compilesRecipe() ? ReadyOf::Service : ReadyOf::Script,
                               strictness);
  launch.env = fields.environment("env");
  launch.requiredPaths = fields.texts("requires");
  launch.workspace = unlessEmpty(fields.text("workspace"));
  launch.shareServer = fields.flag("share-server");
  launch.submitsJobs = fields.flag("submits-jobs");
  launch.speculation = readSpeculation(fields, strictness);
  if (strictness == Strictness::Checked) checkLaunch(launch, fields);
  launch.definition = definitionOf(fields, launch);
  return launch;
}

yaml::NodePtr layOver(const yaml::NodePtr& base, const yaml::NodePtr& over) {
  if (!base || base->kind != yaml::Kind::Map || over->kind != yaml::Kind::Map) return over;
  auto merged = std::make_shared<yaml::Node>(*over);
  for (auto& member : merged->members) {
    member.value = layOver(base->find(member.key->text), member.value);
  }
  for (const auto& member : base->members) {
    if (!over->find(member.key->text)) merged->members.push_back(member);
  }
  return merged;
}

}  // namespace

std::vector<Launch> readLaunches(Fields& parent, const yaml::NodePtr& presets) {
  Strings presetNames;
  for (const auto& member : presets->members) presetNames.push_back(member.key->text);
  std::vector<Launch> launches;
  for (const auto& node : parent.list("launches")) {
    const std::string path = fmt::format("launches[{}]", launches.size());
    const std::string preset = parent.nested(node, path).choice("preset", presetNames);
    const yaml::NodePtr whole = layOver(presets->find(preset), node);
    launches.push_back(readLaunch(parent.nested(whole, path), path, Strictness::Checked));
    launches.back().presetInputs = !node->find("inputs");
  }
  return launches;
}

Launch withRecipe(Launch launch, BoundRecipe recipe) {
  launch.definition[kBoundRecipeKey] = recipe;
  launch.recipe = std::move(recipe);
  return launch;
}

Launch readStoredLaunch(const Json& definition) {
  Problems problems;
  Launch launch = readLaunch({yaml::fromJson(definition), "", problems}, "", Strictness::AsStored);
  problems.throwIfErrors();
  try {
    wire::decodeMember(definition, kBoundRecipeKey, launch.recipe);
  } catch (const std::exception&) {
    throw InputError("its recipe is damaged");
  }
  if (launch.compilesRecipe() && !launch.recipe) throw InputError("its recipe is missing");
  return launch;
}

}  // namespace sweepd
