#include "cluster/protocol/progress.hpp"

namespace sweepd {
namespace {

void plainFields(auto& progress, auto&& field) {
  field("format", progress.format);
  field("beat", progress.beat);
  field("startedAt", progress.startedAt);
  field("endedAt", progress.endedAt);
  field("heldUntil", progress.heldUntil);
  field("nodes", progress.nodes);
  field("port", progress.port);
  field("phases", progress.phases);
  field("probeAnswer", progress.probeAnswer);
  field("ready", progress.ready);
  field("measuring", progress.measuring);
  field("advancing", progress.advancing);
  field("simulated", progress.simulated);
  field("slotsDone", progress.slotsDone);
  field("interrupted", progress.interrupted);
}

/// Format 1 stores the lack of a failure as one with an empty cause, which may still hold lines.
Json encodeFailure(const std::optional<Failure>& failure, const Strings& linesOtherwise) {
  if (failure) return *failure;
  Json none = Failure{.lines = linesOtherwise};
  none["cause"] = "";
  none["blame"] = "";
  return none;
}

std::optional<Failure> decodeFailure(const Json& json) {
  if (textOf(json, "cause").empty()) return std::nullopt;
  return json.get<Failure>();
}

}  // namespace

void to_json(Json& json, const Progress& progress) {
  json = Json::object();
  plainFields(progress,
              [&](const char* key, const auto& member) { json[key] = wire::encode(member); });
  json["failure"] = encodeFailure(progress.failure, {});
  json["suspect"] = encodeFailure(progress.serverFault, progress.clientLastLines);
}

void from_json(const Json& json, Progress& progress) {
  plainFields(progress,
              [&](const char* key, auto& member) { wire::decodeMember(json, key, member); });
  progress.failure = decodeFailure(field(json, "failure"));
  const Json& suspect = field(json, "suspect");
  progress.serverFault = decodeFailure(suspect);
  if (!progress.serverFault && suspect.is_object()) {
    wire::decodeMember(suspect, "lines", progress.clientLastLines);
  }
}

}  // namespace sweepd
