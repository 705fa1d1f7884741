// Chat commands, and the signed webhooks that bring them.
#include "api/body.hpp"
#include "api/chatops/conversation.hpp"
#include "api/chatops/slack.hpp"
#include "api/clock.hpp"
#include "api/routes/route.hpp"
#include "api/signing.hpp"

namespace sweepd {
namespace {

http::Response runChatCommand(const Exchange& exchange) {
  Caller caller = exchange.caller;
  std::optional<ChatCommand> command;
  readBody(exchange.body(), [&](Fields& fields) {
    fields.require({"text", "actor"});
    caller.speakFor(std::string(truncateUtf8(fields.text("actor"), 200)));
    command = parseCommand(fields.text("text"));
    const int64_t pr = fields.integer("pr", 0);
    const std::string ref = fields.text("ref");
    // The bot knows where the message was written, and its word comes before the message's.
    if (command && pr > 0) command->pr = pr;
    if (command && !ref.empty()) command->ref = ref;
  });
  if (!command) {
    return http::json(
        {{"text", "That holds no command. One stands alone on its line; `/sweep help` lists them."},
         {"ok", false},
         {"command", nullptr},
         {"outcome", nullptr}});
  }
  const ChatReply reply = obey(exchange.context, *command, caller);
  return http::json({{"text", reply.text},
                     {"ok", reply.ok},
                     {"command", command->verb},
                     {"outcome", reply.outcome}});
}

http::Parameters formOf(const http::Request& request) {
  auto form = http::parseForm(request.body);
  if (!form) throw Refusal(400, "the body is not a valid form");
  return std::move(*form);
}

http::Response takeGitHubDelivery(const Exchange& exchange) {
  const auto settings = exchange.context.commands.settings();
  const http::Request& request = exchange.request;
  const auto header = [&](const char* name) { return http::valueOf(request.headers, name); };
  const std::string& secret = settings->github.webhookSecret;
  if (secret.empty() ||
      !sameSignature(header("x-hub-signature-256"), "sha256=" + sign(secret, request.body))) {
    throw Refusal(401, "the signature is wrong, or GitHub is not configured");
  }
  Delivery delivery{
      .guid = header("x-github-delivery"), .event = header("x-github-event"), .at = currentTime()};
  if (delivery.event != "issue_comment" && delivery.event != "pull_request") {
    return http::json({{"status", "ignored"}});
  }
  if (delivery.guid.empty()) throw Refusal(400, "the header X-GitHub-Delivery is missing");
  delivery.payload = request.body.starts_with("payload=") ? parseJson(formOf(request)["payload"])
                                                          : exchange.body();
  if (lowercase(textOf(dig(delivery.payload, {"repository", "full_name"}))) !=
      lowercase(settings->github.repository)) {
    return http::json({{"status", "ignored"}});
  }
  bool repeated = false;
  exchange.context.commands.write([&](Database& db) {
    repeated = store::wasDelivered(db, delivery.guid);
    if (!repeated) db.save(delivery);
  });
  return http::json({{"status", repeated ? "repeated" : "accepted"}}, repeated ? 200 : 202);
}

http::Response takeSlackCommand(const Exchange& exchange) {
  const std::string secret = exchange.context.commands.settings()->slack.signingSecret;
  const http::Request& request = exchange.request;
  const std::string signature = http::valueOf(request.headers, "x-slack-signature");
  if (secret.empty() ||
      !slack::isAuthentic(secret, http::valueOf(request.headers, "x-slack-request-timestamp"),
                          signature, request.body, currentTime())) {
    throw Refusal(401,
                  "the signature is wrong or older than five minutes, or Slack is not configured");
  }
  return http::json(slack::answer(exchange.context, formOf(request), signature));
}

}  // namespace

Routes chatRoutes() {
  return {{"POST", "/v1/chatops/command", Role::Bot, runChatCommand},
          {"POST", "/v1/chatops/github", Role::Anyone, takeGitHubDelivery},
          {"POST", "/v1/chatops/slack", Role::Anyone, takeSlackCommand}};
}

}  // namespace sweepd
