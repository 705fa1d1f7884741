#include "daemon/intake/confirmation.hpp"

#include "store/queries/runs.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

Sweep sweepToConfirm(const Sweep& original) {
  const SweepSpec& spec = original.spec;
  return {.spec = {.commit = spec.commit,
                   .revision = spec.revision,
                   .root = spec.root,
                   .request = StoredRequest(Json{{"confirms", original.id}}),
                   .canary = CanaryMode::None,
                   .scope = SweepScope::Filtered}};
}

Point pointToConfirm(const Point& original, int64_t runs) {
  Point point{
      .spec = original.spec,
      .routing = original.routing,
      .status = {.priority = original.status.priority, .measuredOn = original.status.measuredOn}};
  point.spec.confirms = original.id;
  point.spec.canaryRank.reset();
  point.spec.plan.repeats = runs;
  point.spec.plan.search.reset();
  point.spec.plan.earlierFailure.reset();
  return point;
}

}  // namespace

Confirmations planConfirmations(Database& db, const ExtraRuns& wanted) {
  Confirmations confirmations;
  for (const auto& [id, runs] : wanted) {
    if (const auto sweep = store::sweepConfirming(db, id)) {
      confirmations.underWay.insert(*sweep);
      continue;
    }
    const Point original = db.get(id);
    const auto [entry, isNew] = confirmations.drafts.try_emplace(original.sweep);
    Draft& draft = entry->second;
    if (isNew) draft.sweep = sweepToConfirm(db.get(original.sweep));
    Point& point = draft.points.emplace_back(pointToConfirm(original, runs));
    if (const auto last = db.find(original.status.attempt)) {
      point.status.measuredOn.insert(point.status.measuredOn.begin(), last->status.nodes.begin(),
                                     last->status.nodes.end());
    }
    for (const auto& digest : {original.spec.launch, original.spec.identity})
      draft.blobs.try_emplace(digest, store::blob(db, digest));
  }
  return confirmations;
}

}  // namespace sweepd
