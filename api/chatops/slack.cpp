#include "api/chatops/slack.hpp"

#include "api/chatops/conversation.hpp"
#include "api/clock.hpp"
#include "api/signing.hpp"

namespace sweepd::slack {
namespace {

constexpr int64_t kReplayWindowSeconds = 300;
constexpr size_t kMaxText = 3500;

Json messageOf(const std::string& markdown, bool visibleToAll) {
  std::string text =
      replaceAll(replaceAll(replaceAll(std::string(truncateUtf8(markdown, kMaxText)), "&", "&amp;"),
                            "<", "&lt;"),
                 ">", "&gt;");
  return {{"response_type", visibleToAll ? "in_channel" : "ephemeral"},
          {"text", replaceAll(text, "**", "*")}};
}

std::optional<ChatCommand> commandIn(const Json& form) {
  const std::string line = textOf(form, "command") + " " + textOf(form, "text");
  return parseCommand(replaceAll(line, "\n", " "));
}

}  // namespace

bool isAuthentic(const std::string& secret, const std::string& timestamp,
                 const std::string& signature, const std::string& body, int64_t now) {
  const int64_t sent = parseInteger(timestamp).value_or(0);
  const bool recent =
      sent >= now / 1000 - kReplayWindowSeconds && sent <= now / 1000 + kReplayWindowSeconds;
  return sameSignature(signature, "v0=" + sign(secret, "v0:" + timestamp + ":" + body)) && recent;
}

Json answer(Context& context, const http::Parameters& form, const std::string& signature) {
  Json kept = Json::object();
  for (const auto* name : {"command", "text", "user_id", "channel_id", "response_url"}) {
    kept[name] = http::valueOf(form, name);
  }
  if (!contains(context.commands.settings()->slack.users, textOf(kept, "user_id"))) {
    return messageOf("You are not among the users who may command sweepd.", false);
  }
  const ChatCommand command = commandIn(kept).value_or(ChatCommand{.verb = "help"});
  if (!command.usage.empty() || command.verb == "help" || command.verb == "status") {
    const ChatReply reply = obey(context, command, {});
    return messageOf(reply.text, reply.ok && command.verb != "help");
  }
  context.commands.write([&](Database& db) {
    // A request replayed within the window has the same signature.
    Delivery delivery{
        .guid = "slack " + signature, .event = "slack", .payload = kept, .at = currentTime()};
    if (!store::wasDelivered(db, delivery.guid)) db.save(delivery);
  });
  return messageOf("On it.", false);
}

void process(Context& context, const Delivery& delivery) {
  const Json address{{"channel", delivery.payload["channel_id"]},
                     {"response_url", delivery.payload["response_url"]}};
  const Caller caller{.name = "slack:" + textOf(delivery.payload, "user_id"),
                      .requestKey = delivery.guid,
                      .notify = {{"slack", address}}};
  const ChatReply reply =
      obey(context, commandIn(delivery.payload).value_or(ChatCommand{.verb = "help"}), caller);
  context.commands.write([&](Database& db) {
    queueMessage(db, address, reply.text, false);
    // Whoever retries a sweep also wants to hear of its end.
    if (auto sweep = db.find<Sweep>(integerOf(reply.outcome, "id"));
        sweep && sweep->active() && field(sweep->notify, "slack").is_null()) {
      sweep->notify["slack"] = address;
      db.save(*sweep);
    }
  });
}

void queueMessage(Database& db, const Json& address, const std::string& markdown, bool late) {
  store::enqueue(
      db, {.target = "slack",
           .message = {{"address", address}, {"late", late}, {"body", messageOf(markdown, true)}},
           .at = currentTime()});
}

http::Call call(const SlackSettings& settings, const Json& message) {
  const std::string type = "Content-Type: application/json; charset=utf-8";
  // A response_url works for only half an hour.
  if (!isTrue(message, "late") || settings.botToken.empty()) {
    return {"POST", textOf(message["address"], "response_url"), {type}, dump(message["body"])};
  }
  return {"POST",
          settings.apiUrl + "/chat.postMessage",
          {type, "Authorization: Bearer " + settings.botToken},
          dump({{"channel", message["address"]["channel"]}, {"text", message["body"]["text"]}})};
}

}  // namespace sweepd::slack
