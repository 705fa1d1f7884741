// The daemon as a whole: health, metrics, pools, events, and the files that describe and show it.
#include "api/clock.hpp"
#include "api/routes/route.hpp"
#include "api/views/records.hpp"
#include "recipes/yaml/yaml.hpp"

namespace sweepd {
namespace embedded {
std::string_view openApi();
std::string_view dashboardPage();
std::string_view dashboardScript();
std::string_view dashboardStyle();
}  // namespace embedded

namespace {

constexpr int64_t kKeepAliveMs = 15'000;

http::Response showHealth(const Exchange& /*exchange*/) { return http::json({{"status", "ok"}}); }

http::Response showReadiness(const Exchange& exchange) {
  if (const std::string trouble = exchange.context.commands.trouble(); !trouble.empty()) {
    throw Refusal(503, trouble);
  }
  return http::json({{"status", "ready"}});
}

http::Response showMetrics(const Exchange& exchange) {
  Context& context = exchange.context;
  const bool writable = context.commands.trouble().empty();
  return {200, "text/plain; version=0.0.4; charset=utf-8", context.readers.read([&](Database& db) {
            return context.metrics.scrape(db, context.commands.pools(db), writable, currentTime());
          })};
}

http::Response listPools(const Exchange& exchange) {
  return exchange.read([&](Database& db) {
    Json items = Json::array();
    for (const auto& pool : exchange.context.commands.pools(db)) {
      items.push_back(views::pool(db, pool));
    }
    return views::wholeList(items);
  });
}

http::Response showCaller(const Exchange& exchange) {
  return http::json(
      {{"name", exchange.token.name}, {"role", exchange.token.role}, {"version", SWEEPD_VERSION}});
}

http::Response streamEvents(const Exchange& exchange) {
  Readers& readers = exchange.context.readers;
  const int64_t newest = readers.read(store::lastEventId);
  const int64_t asked = parseInteger(http::valueOf(exchange.request.headers, "last-event-id"))
                            .value_or(exchange.number("after", newest));
  http::Response response{.type = "text/event-stream", .headers = {{"X-Accel-Buffering", "no"}}};
  // An id from before a restored backup may lie ahead of ours.
  response.more = [&readers, hash = exchange.token.hash, sweepId = exchange.number("sweep", 0),
                   after = std::min(asked, newest), lastSent = int64_t{0}]() mutable {
    return readers.read([&](Database& db) -> std::optional<std::string> {
      if (!store::validTokenByHash(db, hash)) return std::nullopt;
      std::string text = lastSent == 0 ? "retry: 1000\n\n" : "";
      for (const auto& event : store::eventsAfter(db, after, 2000)) {
        after = event.id;
        if (sweepId > 0 && event.sweepId != sweepId) continue;
        const Json data{{"type", event.type},
                        {"id", event.subject},
                        {"sweep_id", event.sweepId},
                        {"state", event.state},
                        {"at", timestamp(event.at)}};
        text += "id: " + std::to_string(event.id) + "\nevent: " + event.type +
                "\ndata: " + dump(data) + "\n\n";
      }
      if (text.empty() && currentTime() - lastSent > kKeepAliveMs) text = ":\n\n";
      if (!text.empty()) lastSent = currentTime();
      return text;
    });
  };
  return response;
}

http::Response showOpenApi(const Exchange& /*exchange*/) {
  static const http::Response document = [] {
    Problems problems;
    const auto root = yaml::parse(embedded::openApi(), "openapi.yaml", problems);
    problems.throwIfErrors();
    Json parsed = yaml::toJson(*root);
    parsed.erase("x-replies");
    parsed["info"]["version"] = SWEEPD_VERSION;
    return http::json(parsed);
  }();
  return document;
}

auto asset(std::string_view content, const std::string& type) {
  return [content, type](const Exchange& /*exchange*/) {
    return http::Response{
        200,
        type + "; charset=utf-8",
        std::string(content),
        {{"Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
          "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
         {"Referrer-Policy", "no-referrer"}}};
  };
}

}  // namespace

Routes serviceRoutes() {
  return {{"GET", "/healthz", Role::Anyone, showHealth},
          {"GET", "/readyz", Role::Anyone, showReadiness},
          {"GET", "/metrics", Role::Viewer, showMetrics},
          {"GET", "/v1/pools", Role::Viewer, listPools},
          {"GET", "/v1/events", Role::Viewer, streamEvents},
          {"GET", "/v1/whoami", Role::Viewer, showCaller},
          {"GET", "/openapi.json", Role::Anyone, showOpenApi},
          {"GET", "/", Role::Anyone, asset(embedded::dashboardPage(), "text/html")},
          {"GET", "/app.js", Role::Anyone, asset(embedded::dashboardScript(), "text/javascript")},
          {"GET", "/app.css", Role::Anyone, asset(embedded::dashboardStyle(), "text/css")}};
}

}  // namespace sweepd
