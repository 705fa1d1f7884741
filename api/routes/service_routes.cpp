// The daemon as a whole: its health, its metrics, and the files that describe and show it.
#include "api/routes/description.hpp"

namespace sweepd {
namespace embedded {

std::string_view dashboardPage();
std::string_view dashboardScript();
std::string_view dashboardStyle();
}  // namespace embedded

namespace {

constexpr auto kDashboardPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

http::Response showHealth(const Exchange& /*exchange*/) { return http::json({{"status", "ok"}}); }

http::Response showReadiness(const Exchange& exchange) {
  if (const auto error = exchange.context.fleet.storeError()) {
    throw Refusal(Status::Unavailable, *error);
  }
  return http::json({{"status", "ready"}});
}

http::Response showMetrics(const Exchange& exchange) {
  Context& context = exchange.context;
  const bool storeIsWritable = !context.fleet.storeError();
  std::string text = context.readers.read([&](Database& db) {
    return exchange.metrics.scrape(
        db, {context.fleet.pools(db), storeIsWritable, context.now(), context.fleet.teams(db)});
  });
  return {.type = "text/plain; version=0.0.4; charset=utf-8", .body = std::move(text)};
}

http::Response showOpenApi(const Exchange& /*exchange*/) {
  static const http::Response response = http::json(openApiDocument());
  return response;
}

Route dashboardFile(const std::string& path, const std::string& type, std::string_view content) {
  const auto handle = [type, content](const Exchange& /*exchange*/) {
    return http::Response{.type = type + "; charset=utf-8",
                          .body = std::string(content),
                          .headers = {{"Content-Security-Policy", kDashboardPolicy},
                                      {"Referrer-Policy", "no-referrer"}}};
  };
  return {"GET", path, kAnyone, handle};
}

}  // namespace

Routes serviceRoutes() {
  return {
      {"GET", "/healthz", kAnyone, showHealth},
      {"GET", "/readyz", kAnyone, showReadiness},
      {"GET", "/metrics", Role::Viewer, showMetrics},
      {"GET", "/openapi.json", kAnyone, showOpenApi},
      dashboardFile("/", "text/html", embedded::dashboardPage()),
      dashboardFile("/app.js", "text/javascript", embedded::dashboardScript()),
      dashboardFile("/app.css", "text/css", embedded::dashboardStyle()),
  };
}

}  // namespace sweepd
