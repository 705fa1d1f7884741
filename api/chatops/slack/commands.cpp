#include "api/chatops/slack/commands.hpp"

#include "api/chatops/conversation/conversation.hpp"
#include "api/chatops/github/events.hpp"
#include "api/chatops/slack/messages.hpp"
#include "api/http/signing.hpp"

namespace sweepd::slack {
namespace {

constexpr Duration kReplayWindow = 5min;

/// Under the names that Slack's form gives them.
struct SlashCommand {
  std::string name;
  std::string text;
  std::string user;
  SlackAddress address;

  static void fields(auto& self, auto&& field) {
    field("command", self.name);
    field("text", self.text);
    field("user_id", self.user);
    field("channel_id", self.address.channel);
    field("response_url", self.address.responseUrl);
  }

  [[nodiscard]] ChatCommand parse() const {
    return parseCommand(replaceAll(name + " " + text, "\n", " ")).value_or(ChatCommand());
  }
};

}  // namespace

bool isAuthentic(const http::Request& request, const std::string& secret, Time now) {
  const std::string timestamp = request.header("x-slack-request-timestamp");
  const auto inWholeSeconds = [](Time time) { return time.time_since_epoch() / 1s; };
  const auto sentAt = parseInteger(timestamp);
  const bool isRecent = sentAt >= inWholeSeconds(now - kReplayWindow) &&
                        sentAt <= inWholeSeconds(now + kReplayWindow);
  const std::string expected = "v0=" + sign(secret, "v0:" + timestamp + ":" + request.body);
  return sameSignature(request.header("x-slack-signature"), expected) && isRecent;
}

Json answer(Context& context, const SlackSettings& settings, const http::Parameters& form,
            const std::string& key) {
  SlashCommand slash;
  SlashCommand::fields(
      slash, [&](const char* key, std::string& value) { value = http::valueOf(form, key); });
  if (!contains(settings.users, slash.user)) {
    return messageOf("You are not among the users who may command sweepd.", Audience::Caller);
  }

  const ChatCommand command = slash.parse();
  const bool isQuick =
      command.usage || command.verb == ChatVerb::Help || command.verb == ChatVerb::Status;
  if (isQuick) {
    const ChatReply reply = runChatCommand(context, command, {});
    return messageOf(reply.text, reply.ok && command.verb == ChatVerb::Status ? Audience::Channel
                                                                              : Audience::Caller);
  }
  context.chat.change([&](ChatChanges& changes) {
    changes.addDelivery("slack " + key, DeliveryKind::SlackCommand, slash);
  });
  const auto* limit = settings.botToken ? ""
                                        : " sweepd has no Slack token, so it cannot tell you of a "
                                          "sweep that ends after half an hour.";
  return messageOf(std::string("On it.") + limit, Audience::Caller);
}

void process(Context& context, const Delivery& delivery) {
  auto slash = delivery.payload.get<SlashCommand>();
  slash.address.user = slash.user;
  slash.address.askedAt = delivery.at;
  const Caller caller{.name = "slack:" + slash.user,
                      .requestKey = delivery.guid,
                      .followUp = {.slack = slash.address}};
  const ChatCommand command = slash.parse();
  const ChatReply reply =
      runChatCommand(context, command, github::withPullOf(context, command, caller));
  context.chat.change([&](ChatChanges& changes) {
    queueMessage(changes, slash.address, reply.text, Occasion::Reply);
    // Whoever retries a sweep also wants to hear of its end.
    if (reply.sweep) changes.tellSlackAtEnd(*reply.sweep, slash.address);
  });
}

}  // namespace sweepd::slack
