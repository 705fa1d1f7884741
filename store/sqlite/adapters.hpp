#pragma once

#include "store/model/attempt.hpp"
#include "store/model/fleet.hpp"
#include "store/model/sweep.hpp"
#include "store/sqlite/statement.hpp"

/// For the members whose column has another shape. Each adapter can `bind` its member to a
/// statement and `read` it from one.
namespace sweepd::adapters {

inline Json readJson(Statement& row) {
  const std::string text = row.readText();
  return text.empty() || text == "null" ? Json() : Json::parse(text);
}

template <class Value>
struct AsJson {
  Value& value;

  void bind(Statement& statement) const { statement.bind(dump(wire::encode(value))); }
  void read(Statement& row) const {
    Value whole{};
    wire::decode(readJson(row), whole);
    value = std::move(whole);
  }
};

/// A class that wraps a JSON object.
template <class Wrapper>
struct AsWrappedJson {
  Wrapper& value;

  void bind(Statement& statement) const { statement.bind(dump(value.json())); }
  void read(Statement& row) const {
    Json json = readJson(row);
    if (!json.is_object()) throw std::invalid_argument("a JSON object was expected");
    value = Wrapper(std::move(json));
  }
};

/// One column keeps the rarer parts of a point's status beside its plan.
template <class PointRecord>
struct PlanAndFlags {
  PointRecord& point;

  void bind(Statement& statement) const {
    const PointPlan& plan = point.spec.plan;
    Json json = Json::object();
    json["nodes"] = plan.statedNodes.value_or(0);
    json["share-server"] = plan.sharesServer;
    if (!plan.extraFields.empty()) json["extra-fields"] = plan.extraFields;
    if (plan.launchIsFromRevision) json["own-launch"] = true;
    if (!plan.flags.empty()) json["flags"] = plan.flags;
    if (plan.thresholds) json["thresholds"] = plan.thresholds->json();
    if (plan.acceptanceLength) json["acceptance"] = *plan.acceptanceLength;
    if (plan.earlierFailure) json["earlier-failure"] = *plan.earlierFailure;
    if (plan.repeats > 1) json["repeats"] = plan.repeats;
    if (!plan.settings.empty()) json["settings"] = plan.settings.json();
    if (plan.search) json["search"] = *plan.search;
    if (!point.status.measuredOn.empty()) json["measured-on"] = point.status.measuredOn;
    if (point.status.isRetriedAlone) json["insisted"] = true;
    if (point.status.mayRunAnywhere) json["anywhere"] = true;
    if (point.status.needsFullTime) json["full-time"] = true;
    statement.bind(dump(json));
  }

  void read(Statement& row) const {
    const Json json = readJson(row);
    PointPlan& plan = point.spec.plan;
    wire::decodeMember(json, "nodes", plan.statedNodes);
    wire::decodeMember(json, "share-server", plan.sharesServer);
    wire::decodeMember(json, "extra-fields", plan.extraFields);
    wire::decodeMember(json, "own-launch", plan.launchIsFromRevision);
    wire::decodeMember(json, "flags", plan.flags);
    if (json.contains("thresholds")) plan.thresholds = EvalThresholds(json.at("thresholds"));
    plan.acceptanceLength = numberOf(json, "acceptance");
    wire::decodeMember(json, "earlier-failure", plan.earlierFailure);
    wire::decodeMember(json, "repeats", plan.repeats);
    if (json.contains("settings")) plan.settings = tuning::Settings(json.at("settings"));
    wire::decodeMember(json, "search", plan.search);
    wire::decodeMember(json, "measured-on", point.status.measuredOn);
    wire::decodeMember(json, "insisted", point.status.isRetriedAlone);
    wire::decodeMember(json, "anywhere", point.status.mayRunAnywhere);
    wire::decodeMember(json, "full-time", point.status.needsFullTime);
  }
};

template <class AttemptRecord>
struct PrerequisiteKey {
  AttemptRecord& attempt;

  void bind(Statement& statement) const {
    statement.bind(attempt.prerequisite() == nullptr ? "" : attempt.prerequisite()->key());
  }
  void read(Statement& row) const {
    if (const auto key = unlessEmpty(row.readText())) attempt.spec.work = Prerequisite(*key);
  }
};

template <class AttemptRecord>
struct RunnerName {
  AttemptRecord& attempt;

  void bind(Statement& statement) const {
    statement.bind(attempt.launcher() == nullptr ? "" : attempt.launcher()->runnerName);
  }
  void read(Statement& row) const {
    if (const auto name = unlessEmpty(row.readText())) attempt.spec.work = LauncherRun{*name};
  }
};

template <class Jobs>
struct StartsByJob {
  Jobs& jobs;

  void bind(Statement& statement) const {
    Json json = Json::object();
    for (const auto& job : jobs) json[job.id] = wire::encode(job.startedAt);
    statement.bind(dump(json));
  }
  void read(Statement& row) const {
    const Json json = readJson(row);
    for (const auto& [id, startedAt] : json.items()) {
      wire::decode(startedAt, jobs.emplace_back(LaunchedJob{id}).startedAt);
    }
  }
};

/// For a number that may be 0.
template <class Number>
struct NegativeIfAbsent {
  Number& value;

  void bind(Statement& statement) const { statement.bind(value.value_or(-1)); }
  void read(Statement& row) const {
    const int64_t number = row.readInteger();
    if (number >= 0) value = number;
  }
};

/// For a number that may have any value.
template <class Number>
struct EmptyIfAbsent {
  Number& value;

  void bind(Statement& statement) const { statement.bind(value ? dump(*value) : ""); }
  void read(Statement& row) const {
    if (const Json number = readJson(row); !number.is_null()) value = number.template get<double>();
  }
};

inline std::string scopeKey(const HoldScope& scope) {
  return fmt::format("{}:{}", scope.kind, scope.name);
}

template <class Scope>
struct AsScopeKey {
  Scope& scope;

  void bind(Statement& statement) const { statement.bind(scopeKey(scope)); }
  void read(Statement& row) const {
    const std::string key = row.readText();
    const size_t colon = key.find(':');
    scope = {wire::decodeName<HoldScope::Kind>(key.substr(0, colon)), key.substr(colon + 1)};
  }
};

}  // namespace sweepd::adapters
