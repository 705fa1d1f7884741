#include "api/chatops/slack/socket_mode.hpp"

#include "api/chatops/slack/commands.hpp"
#include "api/chatops/slack/messages.hpp"

namespace sweepd::slack {
namespace {

/// Slack pings far more often.
constexpr Duration kLongestSilence = 45s;
constexpr Duration kLongestReconnectPause = 1min;

http::Parameters formIn(const Json& payload) {
  http::Parameters form;
  for (const auto& [name, value] : payload.items()) form[name] = textOf(value);
  return form;
}

}  // namespace

bool SocketMode::step() {
  const auto settings = context_.settings();
  if (!settings->slack || !settings->slack->appToken) {
    socket_.reset();
    return false;
  }
  if (context_.now() < nextTryAt_) return false;
  try {
    if (!socket_) socket_ = connect(*settings->slack);
    const Json message = wire::parse<Json>(socket_->receive()).value_or(Json());
    // A reload may have changed who may command while this waited.
    handle(message, context_.settings()->slack.value_or(SlackSettings()));
    return true;
  } catch (const std::runtime_error& error) {
    socket_.reset();
    if (!context_.isStopping())
      context_.log.warning(std::string("there is no connection to Slack: ") + error.what());
    nextTryAt_ =
        context_.now() + std::min<Duration>(1s * failures_ * failures_, kLongestReconnectPause);
    ++failures_;
    return false;
  }
}

std::unique_ptr<http::WebSocket> SocketMode::connect(const SlackSettings& settings) {
  const auto token = settings.appToken;
  const http::Reply reply = callMethod(settings, "apps.connections.open", token.value_or(""),
                                       Json::object(), context_.isStopping);
  if (!reply.ok()) throw std::runtime_error(reply.describe());
  const auto isAbandoned = [this, token] {
    const auto current = context_.settings();
    return context_.isStopping() || !current->slack || current->slack->appToken != token;
  };
  return open_({textOf(reply.json(), "url"), kLongestSilence, isAbandoned});
}

void SocketMode::handle(const Json& message, const SlackSettings& settings) {
  const std::string type = textOf(message, "type");
  if (type == "hello") failures_ = 0;
  if (type == "disconnect") {
    // The next one is open before this one closes.
    socket_ = connect(settings);
    return;
  }
  if (!message.contains("envelope_id")) return;
  Json acknowledgement{{"envelope_id", message.at("envelope_id")}};
  if (type == "slash_commands") {
    const Json& payload = field(message, "payload");
    const std::string key =
        unlessEmpty(textOf(payload, "trigger_id")).value_or(textOf(message, "envelope_id"));
    Json reply = answer(context_, settings, formIn(payload), key);
    if (isTrue(message, "accepts_response_payload")) acknowledgement["payload"] = std::move(reply);
  }
  socket_->send(dump(acknowledgement));
}

}  // namespace sweepd::slack
