#include "api/chatops/slack/messages.hpp"

namespace sweepd::slack {
namespace {

constexpr size_t kMaxTextBytes = 3500;
constexpr auto kJsonType = "Content-Type: application/json; charset=utf-8";

struct QueuedMessage {
  SlackAddress address;
  /// Its response_url, which works for half an hour, may have expired.
  bool isLate = false;
  Json body;

  static void fields(auto& self, auto&& field) {
    field("address", self.address);
    field("late", self.isLate);
    field("body", self.body);
  }
};

http::Call callFor(const QueuedMessage& message, const std::optional<SlackSettings>& settings) {
  if (!message.isLate || !settings || !settings->botToken) {
    return {.method = "POST",
            .url = message.address.responseUrl,
            .headers = {kJsonType},
            .body = dump(message.body)};
  }
  return {
      .method = "POST",
      .url = settings->apiUrl + "/chat.postMessage",
      .headers = {kJsonType, "Authorization: Bearer " + *settings->botToken},
      .body = dump({{"channel", message.address.channel}, {"text", field(message.body, "text")}})};
}

}  // namespace

Json messageOf(const std::string& markdown, Audience audience) {
  std::string text(truncateUtf8(markdown, kMaxTextBytes));
  for (const auto& [from, to] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"**", "*"}}) {
    text = replaceAll(text, from, to);
  }
  return {{"response_type", audience == Audience::Channel ? "in_channel" : "ephemeral"},
          {"text", text}};
}

void queueMessage(ChatChanges& changes, const SlackAddress& address, const std::string& markdown,
                  Occasion occasion) {
  const QueuedMessage message{address, occasion == Occasion::SweepEnded,
                              messageOf(markdown, Audience::Channel)};
  changes.enqueue({.target = kTarget, .message = message});
}

http::Reply deliver(const Context& context, const Json& stored) {
  http::Call call = callFor(stored.get<QueuedMessage>(), context.settings()->slack);
  call.isAbandoned = context.isStopping;
  http::Reply reply = http::send(call);

  // Slack reports most errors with HTTP 200.
  reply.error += textOf(wire::parse<Json>(reply.body).value_or(Json()), "error");
  if (reply.ok() && !reply.error.empty()) {
    const bool passes =
        contains(Strings{"ratelimited", "rate_limited", "service_unavailable", "request_timeout"},
                 reply.error);
    reply.status = codeOf(passes ? Status::Unavailable : Status::BadRequest);
  }
  return reply;
}

}  // namespace sweepd::slack
