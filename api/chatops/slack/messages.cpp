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

constexpr Duration kResponseUrlLife = 30min;

http::Reply postToSlack(const std::string& url, const Strings& headers, const Json& body,
                        const std::function<bool()>& isAbandoned) {
  http::Reply reply = http::send({.method = "POST",
                                  .url = url,
                                  .headers = headers,
                                  .body = dump(body),
                                  .isAbandoned = isAbandoned});
  reply.error += textOf(reply.json(), "error");
  if (!reply.ok() || reply.error.empty()) return reply;
  // A token that is refused is usually replaced soon.
  static const Strings passing = words(
      "ratelimited rate_limited service_unavailable request_timeout internal_error fatal_error "
      "invalid_auth token_expired");
  reply.status = codeOf(contains(passing, reply.error) ? Status::Unavailable : Status::BadRequest);
  return reply;
}

bool isFinalRefusal(const http::Reply& reply) {
  return reply.status >= codeOf(Status::BadRequest) && !reply.isServerError() &&
         !reply.is(Status::TooManyRequests);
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

http::Reply callMethod(const SlackSettings& settings, const std::string& method,
                       const std::string& token, const Json& body,
                       const std::function<bool()>& isAbandoned) {
  return postToSlack(settings.apiUrl + "/" + method, {kJsonType, "Authorization: Bearer " + token},
                     body, isAbandoned);
}

http::Reply deliver(const Context& context, const Json& stored) {
  const auto message = stored.get<QueuedMessage>();
  const SlackAddress& address = message.address;
  const auto respond = [&] {
    return postToSlack(address.responseUrl, {kJsonType}, message.body, context.isStopping);
  };
  const auto settings = context.settings();
  if (!settings->slack || !settings->slack->botToken) return respond();
  const SlackSettings& slack = *settings->slack;
  const auto postTo = [&](const std::string& channel) {
    return callMethod(slack, "chat.postMessage", slack.botToken.value_or(""),
                      {{"channel", channel}, {"text", field(message.body, "text")}},
                      context.isStopping);
  };

  // The bot may not be in the channel, and a response_url may have expired.
  std::vector<std::function<http::Reply()>> ways{[&] { return postTo(address.channel); }};
  if (!message.isLate) ways.insert(ways.begin(), respond);
  if (message.isLate && address.askedAt > context.now() - kResponseUrlLife)
    ways.emplace_back(respond);
  if (!address.user.empty()) ways.emplace_back([&] { return postTo(address.user); });
  http::Reply reply;
  for (const auto& way : ways) {
    reply = way();
    if (!isFinalRefusal(reply)) break;
  }
  return reply;
}

}  // namespace sweepd::slack
