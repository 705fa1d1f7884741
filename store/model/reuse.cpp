#include "store/model/reuse.hpp"

namespace sweepd {

using wire::decodeMember;

void to_json(Json& json, const ReuseRequest& request) {
  json = {{"pr", request.pr},
          {"actor", request.actor},
          {"fill", request.fill},
          {"partial", request.partial},
          {"accept_changed", request.acceptChanged}};
  if (request.source) json["run_id"] = *request.source;
  if (!request.ref.empty()) json["ref"] = request.ref;
}

void from_json(const Json& json, ReuseRequest& request) {
  decodeMember(json, "pr", request.pr);
  decodeMember(json, "actor", request.actor);
  decodeMember(json, "fill", request.fill);
  decodeMember(json, "partial", request.partial);
  decodeMember(json, "accept_changed", request.acceptChanged);
  decodeMember(json, "run_id", request.source);
  decodeMember(json, "ref", request.ref);
}

void to_json(Json& json, const Mismatch& mismatch) {
  json = {{"match", mismatch.match},
          {"key", mismatch.key},
          {"kind", mismatch.kind},
          {"topology", mismatch.topology},
          {"conc", mismatch.conc},
          {"source_point_id", orNull(mismatch.sourcePoint)},
          {"differences", mismatch.differences},
          {"from_base", mismatch.fromBase}};
}

void from_json(const Json& json, Mismatch& mismatch) {
  decodeMember(json, "match", mismatch.match);
  decodeMember(json, "key", mismatch.key);
  decodeMember(json, "kind", mismatch.kind);
  decodeMember(json, "topology", mismatch.topology);
  decodeMember(json, "conc", mismatch.conc);
  decodeMember(json, "source_point_id", mismatch.sourcePoint);
  decodeMember(json, "differences", mismatch.differences);
  decodeMember(json, "from_base", mismatch.fromBase);
}

void to_json(Json& json, const ReuseSummary& summary) {
  Json coverage = Json::object();
  for (const MatchKind kind : allValues<MatchKind>())
    coverage[nameOf(kind)] = summary.coverage.contains(kind) ? summary.coverage.at(kind) : 0;
  json = {
      {"run_id", summary.source}, {"pr", summary.pr},     {"source_pr", orNull(summary.sourcePr)},
      {"coverage", coverage},     {"gaps", summary.gaps}, {"differences", summary.differences},
      {"notes", summary.notes}};
}

void from_json(const Json& json, ReuseSummary& summary) {
  decodeMember(json, "run_id", summary.source);
  decodeMember(json, "pr", summary.pr);
  decodeMember(json, "source_pr", summary.sourcePr);
  for (const MatchKind kind : allValues<MatchKind>()) {
    summary.coverage[kind] = integerOf(field(json, "coverage"), nameOf(kind));
  }
  decodeMember(json, "gaps", summary.gaps);
  decodeMember(json, "differences", summary.differences);
  decodeMember(json, "notes", summary.notes);
}

}  // namespace sweepd
