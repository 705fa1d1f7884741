#pragma once

#include "api/commands/context.hpp"
#include "api/http/client.hpp"
#include "store/model/event.hpp"

/// What sweepd says to the configured `webhooks`.
namespace sweepd::webhooks {

/// Its name in the outbox. A webhook's URL is often its secret, so this holds only a digest of it.
std::string targetOf(const WebhookSettings& webhook);

/// For each webhook that wants it.
void queueEvent(const Context& context, ChatChanges& changes, WebhookEvent kind, EventId event,
                const Sweep& sweep);

http::Reply deliver(const Context& context, const WebhookSettings& webhook, const Json& message);

}  // namespace sweepd::webhooks
