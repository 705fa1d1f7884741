#include "api/chatops/conversation/conversation.hpp"
#include "api/chatops/github/events.hpp"
#include "api/chatops/github/payloads.hpp"
#include "api/chatops/slack/commands.hpp"
#include "api/commands/body.hpp"
#include "api/http/signing.hpp"
#include "api/routes/route.hpp"
#include "api/views/common.hpp"
#include "store/queries/chat.hpp"

namespace sweepd {
namespace {

constexpr size_t kMaxActorBytes = 200;

http::Response postChatCommand(const Exchange& exchange) {
  Caller caller = exchange.caller;
  std::optional<ChatCommand> command;
  readBody(exchange.body(), [&](Fields& fields) {
    fields.require({"text", "actor"});
    caller.speakFor(std::string(truncateUtf8(fields.text("actor"), kMaxActorBytes)));
    command = parseCommand(fields.text("text"));
    const auto pr = fields.id<PullNumber>("pr");
    const auto ref = unlessEmpty(fields.text("ref"));
    // The bot knows where the message was written, and its word comes before the message's.
    if (command && pr) command->pr = pr;
    if (command && ref) command->ref = ref;
  });

  ChatReply reply{
      .text = "That holds no command. One stands alone on its line; `/sweep help` lists them."};
  if (command)
    reply = runChatCommand(exchange.context, *command,
                           github::withPullOf(exchange.context, *command, caller));
  return http::json({{"text", reply.text},
                     {"ok", reply.ok},
                     {"command", command ? Json(command->verb) : Json()},
                     {"outcome", reply.outcome}});
}

http::Parameters formOf(const http::Request& request) {
  auto form = http::parseForm(request.body);
  if (!form) throw Refusal(Status::BadRequest, "the body is not a valid form");
  return std::move(*form);
}

/// A webhook may be set to send its JSON as it is, or inside a form.
Json gitHubPayloadOf(const Exchange& exchange) {
  if (!exchange.request.body.starts_with("payload=")) return exchange.body();
  return parseJson(http::valueOf(formOf(exchange.request), "payload"));
}

http::Response takeGitHubDelivery(const Exchange& exchange) {
  const http::Request& request = exchange.request;
  const auto settings = exchange.context.settings();
  const auto& github = settings->github;
  if (!github || !github->webhookSecret ||
      !sameSignature(request.header("x-hub-signature-256"),
                     "sha256=" + sign(*github->webhookSecret, request.body))) {
    throw Refusal(Status::Unauthorized, "the signature is wrong, or GitHub is not configured");
  }

  const auto kind = parseEnum<DeliveryKind>(request.header("x-github-event"));
  if (!kind || (kind != DeliveryKind::IssueComment && kind != DeliveryKind::PullRequest))
    return http::json({{"status", "ignored"}});
  const std::string guid = request.header("x-github-delivery");
  if (guid.empty()) throw Refusal(Status::BadRequest, "the header X-GitHub-Delivery is missing");
  const Json payload = gitHubPayloadOf(exchange);
  if (lowercase(github::repositoryNameOf(payload)) != lowercase(github->repository)) {
    return http::json({{"status", "ignored"}});
  }

  bool isNew = false;
  exchange.context.chat.change([&, kind = *kind](ChatChanges& changes) {
    isNew = changes.addDelivery(guid, kind, payload);
  });
  return isNew ? http::json({{"status", "accepted"}}, Status::Accepted)
               : http::json({{"status", "repeated"}});
}

http::Response takeSlackCommand(const Exchange& exchange) {
  Context& context = exchange.context;
  const http::Request& request = exchange.request;
  const auto settings = context.settings();
  const auto& slack = settings->slack;
  if (!slack || !slack->signingSecret ||
      !slack::isAuthentic(request, *slack->signingSecret, context.now())) {
    throw Refusal(Status::Unauthorized,
                  "the signature is wrong or older than five minutes, or Slack is not configured");
  }
  return http::json(
      slack::answer(context, *slack, formOf(request), request.header("x-slack-signature")));
}

/// Without its content, which may hold an address that is a secret.
Json messageView(const Outgoing& outgoing) {
  const Json& message = outgoing.message;
  const std::string about = message.contains("event")
                                ? fmt::format("sweep {} {}", textOf(dig(message, {"sweep", "id"})),
                                              textOf(message, "event"))
                                : outgoing.topic.value_or(textOf(message, "path"));
  return {{"id", outgoing.id},
          {"target", outgoing.target},
          {"about", about},
          {"error", outgoing.error},
          {"queued_at", views::timestamp(outgoing.at)},
          {"dropped_at", views::timestamp(outgoing.droppedAt)}};
}

http::Response listDropped(const Exchange& exchange) {
  return exchange.view([&](Database& db) {
    return views::page(store::droppedMessages(db, exchange.page()), exchange.limit(), messageView);
  });
}

http::Response resendDropped(const Exchange& exchange) {
  const auto id = exchange.id<Id<Outgoing>>();
  Json view;
  exchange.context.chat.change([&](ChatChanges& changes) {
    const auto outgoing = changes.db().find(id);
    if (!outgoing || !outgoing->droppedAt)
      throw Refusal(Status::NotFound, fmt::format("no message {} was given up", id));
    changes.resendOutgoing(*outgoing, exchange.caller.name);
    view = messageView(changes.db().get(id));
  });
  return http::json(view);
}

}  // namespace

Routes chatRoutes() {
  return {
      {"POST", "/v1/chatops/command", Role::Bot, postChatCommand},
      {"POST", "/v1/chatops/github", kAnyone, takeGitHubDelivery},
      {"POST", "/v1/chatops/slack", kAnyone, takeSlackCommand},
      {"GET", "/v1/admin/outbox", Role::Operator, listDropped},
      {"POST", "/v1/admin/outbox/{id}/resend", Role::Operator, resendDropped},
  };
}

}  // namespace sweepd
