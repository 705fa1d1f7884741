#include "recipes/launch/launch.hpp"

#include <regex>

namespace sweepd {
namespace {

bool isServiceName(const std::string& name) {
  return name.size() <= 40 && isVariableName(replaceAll(name, "-", "_"));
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

std::optional<Readiness> readReadiness(Fields& parent, bool script) {
  if (!parent.has("ready")) return std::nullopt;
  Fields fields = parent.child("ready");
  Readiness ready{fields.text("path", "/health"),
                  fields.flag("completion"),
                  fields.text("model"),
                  fields.flag("count-workers", true),
                  fields.duration("stall", Readiness::kStallMs),
                  fields.duration("limit", Readiness::kLimitMs),
                  fields.texts("logs")};
  if (script && !fields.has("logs")) ready.logs = {"server.log", "results/*.log"};
  if (!ready.path.empty() &&
      (!ready.path.starts_with('/') || ready.path.find_first_of(" \r\n") != std::string::npos)) {
    fields.error("path", "must start with `/` and hold no spaces");
  }
  if (script && ready.completion) {
    fields.warn("completion",
                "has no effect: a script starts measuring by itself, and a probe would disturb it");
  }
  fields.rejectUnknown();
  return ready;
}

Service readService(Fields fields) {
  fields.require({"name", "command"});
  Service service{fields.text("name", "server"),
                  fields.text("command"),
                  fields.choice("role", {"prefill", "decode", "worker"}),
                  fields.texts("ports"),
                  fields.texts("after"),
                  fields.text("node"),
                  fields.environment("env"),
                  readReadiness(fields, false)};
  if (!isServiceName(service.name) || service.name == "client") {
    fields.error("name", "use up to 40 letters, digits, `-` and `_`, and not `client`");
  }
  if (!service.role.empty() && !service.node.empty()) {
    fields.error("node", "a service with a `role` is placed by its workers");
  }
  for (const auto& port : service.ports) {
    if (!isServiceName(port)) {
      fields.error("ports", "`" + port + "` cannot name a variable; use letters, digits and `_`");
    }
  }
  fields.rejectUnknown();
  return service;
}

std::vector<Service> readServices(Fields& launch) {
  std::vector<Service> waiting;
  Strings names;
  for (const auto& node : launch.list("services")) {
    waiting.push_back(
        readService(launch.nested(node, "services[" + std::to_string(waiting.size()) + "]")));
    if (contains(names, waiting.back().name)) {
      launch.error("services", "two services are named `" + waiting.back().name + "`");
    }
    names.push_back(waiting.back().name);
  }
  std::vector<Service> ordered;
  Strings started;
  while (!waiting.empty()) {
    const auto next = std::ranges::find_if(waiting, [&](const Service& service) {
      return std::ranges::all_of(service.after,
                                 [&](const auto& name) { return contains(started, name); });
    });
    if (next == waiting.end()) {
      launch.error("services", "`after` of `" + waiting[0].name +
                                   "` names an unknown service or forms a cycle");
      break;
    }
    started.push_back(next->name);
    ordered.push_back(std::move(*next));
    waiting.erase(next);
  }
  return ordered;
}

std::optional<Speculation> readSpeculation(Fields& launch) {
  if (!launch.has("speculation")) return std::nullopt;
  Fields fields = launch.child("speculation");
  fields.require({"method", "draft-length"});
  Speculation speculation{fields.text("method"), fields.integer("draft-length", 1, 1, 64),
                          fields.choice("mode", {"thinking_on", "thinking_off"}, "thinking_on"),
                          fields.text("curve"), Json::object()};
  for (const auto& [key, value] : fields.members("config")) {
    speculation.config[key->text] = yaml::toJson(*value);
  }
  fields.rejectUnknown();
  return speculation;
}

void checkForm(const Launch& launch, const Fields& fields) {
  const bool services = !launch.services.empty();
  if (services && launch.ready) {
    fields.error("ready", "beside `services`, put `ready` on the service");
  }
  if (services && launch.submitsJobs) {
    fields.error("submits-jobs", "cannot stand beside `services`");
  }
  if (launch.shareServer && !services) {
    fields.error("share-server", "needs `services`, since sweepd must start the server itself");
  }
  if (!launch.shareServer && !launch.reset.empty()) {
    fields.warn("reset", "has no effect without `share-server: true`");
  }
  if (!launch.workspace.empty() && !launch.workspace.starts_with('/')) {
    fields.error("workspace", "must be an absolute path");
  }
  if (!launch.shareServer) return;
  static const std::regex usesConcurrency(R"(\$\{?[#!]?CONC(_LIST)?\b|\(\([^)]{0,200}\bCONC\b)");
  for (const auto& service : launch.services) {
    for (const auto& line : split(service.command, '\n')) {
      if (!std::regex_search(line, usesConcurrency)) continue;
      fields.error("share-server", "the service `" + service.name +
                                       "` uses CONC, so one start cannot serve every concurrency");
    }
  }
}

/// Environment values keep their spelling: `0.80` and `1.10` must not pass through a number.
Json freeze(const Fields& fields, const Launch& launch) {
  Json definition =
      fields.node()->kind == yaml::Kind::Map ? yaml::toJson(*fields.node()) : Json::object();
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

Launch readLaunch(Fields fields, const std::string& fallbackName) {
  Launch launch;
  launch.where = fields.where();
  launch.name = fields.text("name", fields.text("preset", fallbackName));
  fields.require({"run"});
  for (const auto& [key, value] : fields.members("match")) {
    for (const auto& item : value->kind == yaml::Kind::List ? value->items : std::vector{value}) {
      launch.match[key->text].push_back(
          item->kind == yaml::Kind::Boolean ? textOf(yaml::toJson(*item)) : item->text);
    }
  }
  if (fields.has("inputs")) launch.inputs = fields.texts("inputs");
  launch.services = readServices(fields);
  launch.run = fields.text("run");
  launch.eval = fields.text("eval");
  launch.process = fields.text("process");
  launch.preflight = fields.text("preflight");
  launch.reset = fields.text("reset");
  launch.ready = readReadiness(fields, true);
  launch.env = fields.environment("env");
  launch.requiredPaths = fields.texts("requires");
  launch.workspace = fields.text("workspace");
  launch.shareServer = fields.flag("share-server");
  launch.submitsJobs = fields.flag("submits-jobs");
  launch.speculation = readSpeculation(fields);
  checkForm(launch, fields);
  fields.rejectUnknown();
  launch.definition = freeze(fields, launch);
  return launch;
}

/// A row leaves these out where they have their usual value.
std::string matchValue(const std::string& name, const std::string& key, const Json& row) {
  if (name == "key") return key;
  if (name == "multinode") return textOf(row.contains("prefill"));
  if (name == "scenario-type" && !row.contains(name)) return "fixed-seq-len";
  if (name == "disagg" || name == "eval-only") return textOf(isTrue(row, name));
  const size_t dot = name.find('.');
  return textOf(dot == std::string::npos ? field(row, name)
                                         : dig(row, {name.substr(0, dot), name.substr(dot + 1)}));
}

}  // namespace

bool Launch::matches(const std::string& key, const Json& row) const {
  return std::ranges::all_of(match, [&](const auto& rule) {
    const std::string value = matchValue(rule.first, key, row);
    return std::ranges::any_of(rule.second,
                               [&](const auto& pattern) { return globMatch(pattern, value); });
  });
}

bool Launch::hasRoles() const {
  return std::ranges::any_of(services,
                             [](const Service& service) { return !service.role.empty(); });
}

std::vector<Launch> readLaunches(Fields& parent, const yaml::NodePtr& presets) {
  Strings presetNames;
  for (const auto& member : presets->members) presetNames.push_back(member.key->text);
  std::vector<Launch> launches;
  for (const auto& node : parent.list("launches")) {
    const std::string path = "launches[" + std::to_string(launches.size()) + "]";
    const std::string preset = parent.nested(node, path).choice("preset", presetNames);
    launches.push_back(readLaunch(parent.nested(layOver(presets->find(preset), node), path), path));
    launches.back().presetInputs = !node->find("inputs");
  }
  return launches;
}

Launch thawLaunch(const Json& definition) {
  Problems problems;
  Launch launch = readLaunch({yaml::fromJson(definition), "", problems}, "");
  problems.throwIfErrors();
  return launch;
}

}  // namespace sweepd
