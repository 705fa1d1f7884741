#include "api/chatops/inbox/deliveries.hpp"

#include "api/chatops/github/events.hpp"
#include "api/chatops/outbox/backoff.hpp"
#include "api/chatops/slack/commands.hpp"
#include "recipes/base/problems.hpp"
#include "store/queries/chat.hpp"

namespace sweepd {
namespace {

void actOn(Context& context, const Delivery& delivery) {
  if (!delivery.damaged.empty()) throw InputError("its stored record is damaged");
  if (delivery.kind == DeliveryKind::SlackCommand) return slack::process(context, delivery);
  github::process(context, delivery);
}

/// True when it needs no further try.
bool tryToActOn(Context& context, const Delivery& delivery) {
  const auto noteFailure = [&](const std::exception& error, bool givesUp) {
    context.log.warning(std::string("a delivery failed: ") + error.what(),
                        {{"delivery", delivery.id}, {"retry", !givesUp}});
    return givesUp;
  };
  try {
    actOn(context, delivery);
    return true;
  } catch (const InputError& error) {
    return noteFailure(error, true);
  } catch (const std::exception& error) {
    return noteFailure(error, context.now() - delivery.at > kGiveUpAfter);
  }
}

}  // namespace

bool processDelivery(Context& context) {
  const auto due =
      context.readers.read([&](Database& db) { return store::nextDelivery(db, context.now()); });
  if (!due) return false;
  const Delivery& delivery = *due;
  const bool isDone = tryToActOn(context, delivery);
  context.chat.change([&](ChatChanges& changes) {
    if (isDone) return changes.finishDelivery(delivery);
    changes.postponeDelivery(delivery, backoffAfter(delivery.tries));
  });
  return true;
}

}  // namespace sweepd
