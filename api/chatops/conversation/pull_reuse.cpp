#include "api/chatops/conversation/pull_reuse.hpp"

#include "recipes/base/format.hpp"
#include "store/queries/chat.hpp"

namespace sweepd {

Sweep requestStandingReuse(Context& context, const ReuseRequest& request, Caller caller,
                           std::optional<int64_t> comment) {
  const PullRequest pull =
      context.readers.read([&](Database& db) { return store::pullRequest(db, request.pr); });
  const bool isAtMerge = pull.merge && request.ref == pull.merge->commit;
  if (isAtMerge) caller.mergedHead = pull.head;
  Sweep sweep = context.sweeps.reuse(request, caller);
  if (isAtMerge) awaitForMerge(context, sweep);
  if (isAtMerge || !pull.head || sweep.spec.commit != pull.head) return sweep;

  StandingReuse standing{comment.value_or(0), *pull.head, request, sweep.id};
  if (request.actor.empty()) standing.request.actor = caller.name;
  context.chat.change([&](ChatChanges& changes) {
    changes.changePull(pull.id, [&](PullRequest& stored) { stored.standingReuse = standing; });
  });
  return sweep;
}

void awaitForMerge(Context& context, const Sweep& sweep) {
  context.chat.change([&](ChatChanges& changes) {
    if (!changes.publishAtEnd(sweep.id))
      queueAwaitedSweep(changes, sweep, describeTime(changes.now()));
  });
}

void queueAwaitedSweep(ChatChanges& changes, const Sweep& sweep, const std::string& occasion) {
  changes.addDelivery(
      fmt::format("awaited {} {}", sweep.id, occasion), DeliveryKind::AwaitedSweep,
      {{"pull_request", {{"number", orNull(sweep.spec.pr)}}}, {"sweep_id", sweep.id}});
}

bool runsForks(const Context& context) {
  const auto settings = context.settings();
  return !settings->github || settings->github->runsForks;
}

}  // namespace sweepd
