#include "api/chatops/courier.hpp"

#include "api/chatops/conversation.hpp"
#include "api/chatops/github_api.hpp"
#include "api/chatops/github_events.hpp"
#include "api/chatops/report.hpp"
#include "api/chatops/slack.hpp"
#include "api/clock.hpp"
#include "api/log.hpp"
#include "api/signing.hpp"
#include "api/views/records.hpp"
#include "recipes/base/problems.hpp"
#include "store/fleet.hpp"
#include "store/sweeps.hpp"

namespace sweepd {
namespace {

constexpr int64_t kGiveUpMs = int64_t{3} * 86'400'000;
constexpr auto kAnnounced = "announced-event";

int64_t backoffMs(int64_t tries) {
  return std::min<int64_t>(int64_t{1000} << std::min<int64_t>(tries, 20), 600'000);
}

/// A webhook's URL is often its secret, so only a digest of it is stored.
std::string targetOf(const WebhookSettings& webhook) {
  return "webhook " + sha256(webhook.url).substr(0, 12);
}

void announceSweep(Context& context, const ApiSettings& settings, Database& db, const Event& event,
                   const Sweep& sweep) {
  const bool ended = event.type == "sweep" && event.state == sweep.state && !sweep.active();
  const std::string name = event.type == "published" ? "published" : "ended";
  for (const auto& webhook : settings.webhooks) {
    if ((!ended && event.type != "published") || !contains(webhook.events, name)) continue;
    const Json body{{"event", name},
                    {"event_id", event.id},
                    {"sweep", views::sweep(db, sweep)},
                    {"results", "/v1/sweeps/" + std::to_string(sweep.id) + "/results"},
                    {"link", context.linkTo(sweep.id)}};
    store::enqueue(db, {.target = targetOf(webhook), .message = body, .at = currentTime()});
  }
  if (ended && !field(sweep.notify, "slack").is_null()) {
    slack::queueMessage(db, sweep.notify["slack"],
                        report::headline(context, db, sweep) + report::failures(db, sweep), true);
  }
  if (settings.github.repository.empty() || sweep.pr == 0 || sweep.commit.empty()) return;
  github::queueComment(db, sweep.pr, 0);
  // The status of a commit is that of its newest sweep.
  if (const auto successor = db.find<Sweep>(sweep.supersededBy);
      successor && successor->commit == sweep.commit &&
      successor->ofChangelog() == sweep.ofChangelog()) {
    return;
  }
  static const std::map<std::string, std::string> states{
      {state::kSucceeded, "success"}, {state::kFailed, "failure"}, {state::kCancelled, "error"}};
  github::queueStatus(
      db, sweep.commit, sweep.ofChangelog() ? github::kStatus : github::kSideStatus,
      sweep.active() ? "pending" : states.at(sweep.state),
      "Sweep " + std::to_string(sweep.id) + " " + sweep.state + ": " + report::progress(db, sweep),
      context.linkTo(sweep.id));
}

http::Reply deliver(Context& context, const Outgoing& outgoing,
                    const std::function<http::Reply(http::Call)>& send) {
  const auto settings = context.commands.settings();
  const Json& message = outgoing.message;
  if (outgoing.target == "github" && !settings->github.repository.empty()) {
    return message.contains("comment")
               ? github::sendComment(context, message["comment"], send)
               : send(github::call(settings->github, "POST", message["path"], message["body"]));
  }
  if (outgoing.target == "slack") {
    http::Reply reply = send(slack::call(settings->slack, message));
    // Slack reports most errors with HTTP 200.
    reply.error += textOf(Json::parse(reply.body, nullptr, false), "error");
    if (reply.ok() && !reply.error.empty()) {
      reply.status =
          contains(Strings{"ratelimited", "rate_limited", "service_unavailable", "request_timeout"},
                   reply.error)
              ? 503
              : 400;
    }
    return reply;
  }
  for (const auto& webhook : settings->webhooks) {
    if (targetOf(webhook) != outgoing.target) continue;
    http::Call call{
        "POST",
        webhook.url,
        {"Content-Type: application/json", "X-Sweepd-Event: " + textOf(message, "event")},
        dump(message)};
    if (!webhook.secret.empty()) {
      call.headers.push_back("X-Sweepd-Signature-256: sha256=" + sign(webhook.secret, call.body));
    }
    return send(call);
  }
  return {.status = 410, .error = "it is no longer configured"};
}

/// How long the target wants to be left alone; 0 when another try cannot help.
int64_t waitAfter(const http::Reply& reply, int64_t tries, int64_t now) {
  const auto header = [&](const char* name) {
    return std::clamp<int64_t>(parseInteger(http::valueOf(reply.headers, name)).value_or(0), 0,
                               INT32_MAX);
  };
  if (header("retry-after") > 0) return std::min<int64_t>(header("retry-after") * 1000, 86'400'000);
  if (http::valueOf(reply.headers, "x-ratelimit-remaining") == "0") {
    return std::clamp<int64_t>(header("x-ratelimit-reset") * 1000 - now, 1000, 3'600'000);
  }
  if (reply.status == 429 ||
      (reply.status == 403 && reply.body.find("rate limit") != std::string::npos)) {
    return std::max<int64_t>(60'000, backoffMs(tries));
  }
  // A rejected token is usually replaced soon.
  return reply.status == 0 || reply.status == 401 || reply.status == 408 || reply.status >= 500
             ? backoffMs(tries)
             : 0;
}

}  // namespace

bool processDelivery(Context& context, const std::function<bool()>& stopping) {
  auto delivery =
      context.readers.read([](Database& db) { return store::nextDelivery(db, currentTime()); });
  if (!delivery) return false;
  try {
    delivery->event == "slack" ? slack::process(context, *delivery)
                               : github::process(context, *delivery, stopping);
    delivery->done = true;
  } catch (const std::exception& error) {
    delivery->done = dynamic_cast<const InputError*>(&error) != nullptr ||
                     currentTime() - delivery->at > kGiveUpMs;
    delivery->nextAt = currentTime() + backoffMs(delivery->tries++);
    log::warning(std::string("a delivery failed: ") + error.what(),
                 {{"delivery", delivery->id}, {"retry", !delivery->done}});
  }
  if (delivery->done) delivery->payload = nullptr;
  context.commands.write([&](Database& db) { db.save(*delivery); });
  return true;
}

bool announceEvents(Context& context) {
  const auto unannounced = [](Database& db) {
    return store::eventsAfter(db, parseInteger(store::setting(db, kAnnounced)).value_or(0), 1000);
  };
  const auto events = context.readers.read(unannounced);
  if (events.empty()) return false;
  // Before the cursor moves, so that a crash cannot lose it.
  for (const auto& event : events) {
    if (event.type != "sweep" || event.state != state::kSucceeded) continue;
    const auto sweep =
        context.readers.read([&](Database& db) { return db.find<Sweep>(event.sweepId); });
    if (!sweep || !isTrue(sweep->notify, "publish")) continue;
    replying([&] {
      context.commands.publish(sweep->id, {.name = sweep->actor});
      return ChatReply{};
    });
  }
  const auto settings = context.commands.settings();
  context.commands.write([&](Database& db) {
    std::set<int64_t> progressed;
    for (const auto& event : events) {
      const auto sweep = event.type == "attempt" ||
                                 (event.type == "point" && !progressed.insert(event.sweepId).second)
                             ? std::nullopt
                             : db.find<Sweep>(event.sweepId);
      if (sweep && event.type != "point") announceSweep(context, *settings, db, event, *sweep);
      if (sweep && event.type == "point" && sweep->active() && sweep->pr > 0 &&
          !settings->github.repository.empty()) {
        github::queueComment(db, sweep->pr, settings->github.commentIntervalMs);
      }
    }
    store::setSetting(db, kAnnounced, std::to_string(events.back().id));
  });
  return events.size() == 1000;
}

bool sendOutgoing(Context& context, const std::function<bool()>& stopping) {
  auto outgoing =
      context.readers.read([](Database& db) { return store::nextOutgoing(db, currentTime()); });
  if (!outgoing) return false;
  const http::Reply reply = deliver(context, *outgoing, [&](http::Call call) {
    call.abandoned = stopping;
    return http::send(call);
  });
  const int64_t now = currentTime();
  const int64_t wait = reply.ok() ? 0 : waitAfter(reply, outgoing->tries++, now);
  const bool again = wait > 0 && now - outgoing->at < kGiveUpMs;
  if (!reply.ok()) {
    log::warning("a message was not sent: HTTP " + std::to_string(reply.status) + " " + reply.error,
                 {{"target", outgoing->target}, {"retry", again}});
  }
  outgoing->nextAt = now + wait;
  // A server's error may be about this one message, which must not hold up the others for long.
  const bool ownFault = reply.status >= 500 && http::valueOf(reply.headers, "retry-after").empty();
  const int64_t quiet = ownFault ? std::min<int64_t>(wait / 2, 10'000) : wait;
  context.commands.write([&](Database& db) {
    // A newer message on its topic may have replaced it meanwhile.
    if (again && db.find<Outgoing>(outgoing->id)) db.save(*outgoing);
    if (!again) db.remove(*outgoing);
    if (wait > 0) store::setSetting(db, "quiet:" + outgoing->target, std::to_string(now + quiet));
  });
  return true;
}

}  // namespace sweepd
