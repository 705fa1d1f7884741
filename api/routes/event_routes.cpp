#include "api/routes/route.hpp"
#include "store/queries/access.hpp"

namespace sweepd {
namespace {

constexpr Duration kKeepAliveInterval = 15s;
constexpr int64_t kEventsPerPiece = 2000;

std::string eventMessage(const Event& event) {
  std::string furtherMembers;
  for (const auto& [name, value] : event.detail.items())
    furtherMembers += fmt::format(",{}:{}", dump(name), dump(value));
  // Through Json it takes ten times as long, and a large cancel sends millions.
  return fmt::format(
      "id: {0}\nevent: {1}\n"
      R"(data: {{"type":"{1}","id":{2},"sweep_id":{3},"state":{4},"at":"{5}"{6}}})"
      "\n\n",
      event.id, event.type, event.subject, event.sweep, dump(event.state), describeTime(event.at),
      furtherMembers);
}

/// Server-sent events for one client. They end when its token is revoked.
struct EventStream {
  Context* context = nullptr;
  std::string tokenHash;
  std::optional<SweepId> sweep;
  EventId last;
  std::optional<Time> lastSentAt;

  std::optional<std::string> operator()() {
    return context->readers.read([this](Database& db) {
      return store::validToken(db, tokenHash) ? std::optional(nextPiece(db)) : std::nullopt;
    });
  }

  std::string nextPiece(Database& db) {
    std::string text = lastSentAt ? "" : "retry: 1000\n\n";
    for (const auto& event : store::eventsAfter(db, last, kEventsPerPiece)) {
      last = event.id;
      if (!sweep || event.sweep == sweep) text += eventMessage(event);
    }
    const Time now = context->now();
    if (text.empty() && lastSentAt < now - kKeepAliveInterval) text = ":\n\n";
    if (!text.empty()) lastSentAt = now;
    return text;
  }
};

http::Response streamEvents(const Exchange& exchange) {
  const EventId newest = exchange.context.readers.read(store::lastEventId);
  auto asked = exchange.number("after");
  if (const auto resumed = parseInteger(exchange.request.header("last-event-id"))) asked = resumed;

  // An id from before a restored backup may lie ahead of ours.
  EventStream stream{.context = &exchange.context,
                     .tokenHash = exchange.token.hash,
                     .last = asked ? std::min(EventId(*asked), newest) : newest};
  if (const int64_t sweep = exchange.number("sweep").value_or(0); sweep > 0) {
    stream.sweep = SweepId(sweep);
  }
  return {.type = "text/event-stream", .headers = {{"X-Accel-Buffering", "no"}}, .stream = stream};
}

}  // namespace

Routes eventRoutes() {
  return {{"GET", "/v1/events", Role::Viewer, streamEvents, http::Workload::Events}};
}

}  // namespace sweepd
