#include "api/chatops/outbox/webhooks.hpp"

#include "api/http/signing.hpp"
#include "api/views/sweeps.hpp"

namespace sweepd::webhooks {

std::string targetOf(const WebhookSettings& webhook) {
  return fmt::format("webhook {:.12}", sha256(webhook.url));
}

void queueEvent(const Context& context, ChatChanges& changes, WebhookEvent kind, EventId event,
                const Sweep& sweep) {
  const auto settings = context.settings();
  for (const auto& webhook : settings->webhooks) {
    if (!contains(webhook.events, kind)) continue;
    const Json message{{"event", kind},
                       {"event_id", event},
                       {"sweep", views::sweep(changes.db(), sweep)},
                       {"results", fmt::format("/v1/sweeps/{}/results", sweep.id)},
                       {"link", context.linkTo(sweep.id)}};
    changes.enqueue({.target = targetOf(webhook), .message = message});
  }
}

http::Reply deliver(const Context& context, const WebhookSettings& webhook, const Json& message) {
  http::Call call{
      .method = "POST",
      .url = webhook.url,
      .headers = {"Content-Type: application/json", "X-Sweepd-Event: " + textOf(message, "event")},
      .body = dump(message),
      .isAbandoned = context.isStopping};
  if (webhook.secret) {
    call.headers.push_back("X-Sweepd-Signature-256: sha256=" + sign(*webhook.secret, call.body));
  }
  return http::send(call);
}

}  // namespace sweepd::webhooks
