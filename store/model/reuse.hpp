#pragma once

#include "recipes/row/row.hpp"
#include "store/model/ids.hpp"

namespace sweepd {

/// The body of `POST /v1/reuse-sweep-run`.
struct ReuseRequest {
  PullNumber pr;
  std::string ref;
  std::optional<SweepId> source;
  std::string actor;
  bool fill = false;
  bool partial = false;
  bool acceptChanged = false;
};

/// How a point that is planned now stands to the sweep that is to be reused.
enum class MatchKind { Identical, InputsChanged, Changed, Missing, Failed, Removed };

constexpr auto namesOf(MatchKind /*tag*/) {
  using enum MatchKind;
  return std::to_array<Named<MatchKind>>({
      {Identical, "identical"},
      {InputsChanged, "inputs_changed"},
      {Changed, "changed"},
      {Missing, "missing"},
      {Failed, "failed"},
      {Removed, "removed"},
  });
}

/// A point that is not identical.
struct Mismatch {
  MatchKind match = MatchKind::Missing;
  std::string key;
  PointKind kind = PointKind::Throughput;
  std::string topology;
  int64_t conc = 0;
  std::optional<PointId> sourcePoint;
  Strings differences;
  bool fromBase = false;
};

/// What a request to reuse a sweep found.
struct ReuseSummary {
  SweepId source;
  PullNumber pr;
  std::optional<PullNumber> sourcePr;
  std::map<MatchKind, int64_t> coverage;
  std::vector<Mismatch> gaps;  ///< no result may stand for these
  std::vector<Mismatch> differences;
  Strings notes;
};

/// Where a reused result was measured.
struct ResultSource {
  SweepId sweep;
  PointId point;
  AttemptId attempt;
  std::optional<std::string> commit;
  std::string identity;
  std::string digest;
  std::string actor;  ///< who reused it
  MatchKind match = MatchKind::Identical;
  Strings changedInputs;
  bool fromBase = false;  ///< otherwise `actor` accepted the changed inputs

  static void fields(auto& self, auto&& field) {
    field("sweep_id", self.sweep);
    field("point_id", self.point);
    field("attempt_id", self.attempt);
    field("commit", self.commit);
    field("identity", self.identity);
    field("digest", self.digest);
    field("actor", self.actor);
    field("match", self.match);
    field("changed_inputs", self.changedInputs);
    field("from_base", self.fromBase);
  }
};

// These are stored as the API has them, with null for what is absent.
void to_json(Json& json, const ReuseRequest& request);
void from_json(const Json& json, ReuseRequest& request);
void to_json(Json& json, const Mismatch& mismatch);
void from_json(const Json& json, Mismatch& mismatch);
void to_json(Json& json, const ReuseSummary& summary);
void from_json(const Json& json, ReuseSummary& summary);

}  // namespace sweepd
