#include "api/chatops/conversation/conversation.hpp"
#include "api/chatops/github/payloads.hpp"
#include "api/chatops/slack/commands.hpp"
#include "api/commands/body.hpp"
#include "api/http/signing.hpp"
#include "api/routes/route.hpp"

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
  if (command) reply = runChatCommand(exchange.context, *command, caller);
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
  if (!github || !sameSignature(request.header("x-hub-signature-256"),
                                "sha256=" + sign(github->webhookSecret, request.body))) {
    throw Refusal(Status::Unauthorized, "the signature is wrong, or GitHub is not configured");
  }

  const auto kind = parseEnum<DeliveryKind>(request.header("x-github-event"));
  if (!kind || kind == DeliveryKind::SlackCommand) return http::json({{"status", "ignored"}});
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
  if (!slack || !slack::isAuthentic(request, slack->signingSecret, context.now())) {
    throw Refusal(Status::Unauthorized,
                  "the signature is wrong or older than five minutes, or Slack is not configured");
  }
  return http::json(
      slack::answer(context, *slack, formOf(request), request.header("x-slack-signature")));
}

}  // namespace

Routes chatRoutes() {
  return {
      {"POST", "/v1/chatops/command", Role::Bot, postChatCommand},
      {"POST", "/v1/chatops/github", kAnyone, takeGitHubDelivery},
      {"POST", "/v1/chatops/slack", kAnyone, takeSlackCommand},
  };
}

}  // namespace sweepd
