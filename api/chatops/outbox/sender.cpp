#include "api/chatops/outbox/sender.hpp"

#include "api/chatops/github/messages.hpp"
#include "api/chatops/outbox/backoff.hpp"
#include "api/chatops/outbox/webhooks.hpp"
#include "api/chatops/slack/messages.hpp"
#include "store/queries/chat.hpp"

namespace sweepd {
namespace {

http::Reply deliverToTarget(Context& context, const Outgoing& outgoing) {
  const auto settings = context.settings();
  if (outgoing.target == github::kTarget && settings->github) {
    return github::deliver(context, *settings->github, outgoing.message);
  }
  if (outgoing.target == slack::kTarget) return slack::deliver(context, outgoing.message);
  for (const auto& webhook : settings->webhooks) {
    if (webhooks::targetOf(webhook) == outgoing.target) {
      return webhooks::deliver(context, webhook, outgoing.message);
    }
  }
  return {.status = codeOf(Status::NotFound), .error = "it is no longer configured"};
}

/// A message that cannot even be put together must not stay first in the outbox.
http::Reply tryToDeliver(Context& context, const Outgoing& outgoing) {
  if (!outgoing.damaged.empty()) {
    return {.status = codeOf(Status::BadRequest), .error = "its stored record is damaged"};
  }
  try {
    return deliverToTarget(context, outgoing);
  } catch (const StoreError&) {
    throw;
  } catch (const std::exception& error) {
    return {.status = codeOf(Status::InternalError), .error = error.what()};
  }
}

}  // namespace

bool sendOutgoing(Context& context) {
  const auto due =
      context.readers.read([&](Database& db) { return store::nextOutgoing(db, context.now()); });
  if (!due) return false;
  const Outgoing& outgoing = *due;
  const http::Reply reply = tryToDeliver(context, outgoing);

  const Time now = context.now();
  const auto retry = reply.ok() ? std::nullopt : retryAfter(reply, outgoing.tries, now);
  const bool triesAgain = retry && now - outgoing.at < kGiveUpAfter;
  if (!reply.ok()) {
    context.log.warning("a message was not sent: " + reply.describe(),
                        {{"target", outgoing.target}, {"retry", triesAgain}});
  }
  const auto settings = context.settings();
  context.chat.change([&](ChatChanges& changes) {
    if (outgoing.target == github::kTarget && settings->github)
      changes.keepQuiet(outgoing.target, settings->github->writeInterval);
    if (reply.ok()) return changes.removeOutgoing(outgoing);
    if (retry) changes.keepQuiet(outgoing.target, retry->target);
    if (retry && triesAgain) return changes.postponeOutgoing(outgoing, retry->message);
    changes.dropOutgoing(outgoing, reply.describe());
  });
  return true;
}

}  // namespace sweepd
