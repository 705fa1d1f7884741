#include "api/commands/body.hpp"
#include "api/export/archive.hpp"
#include "api/routes/result_pages.hpp"
#include "api/routes/route.hpp"
#include "api/views/common.hpp"
#include "api/views/comparison.hpp"
#include "api/views/findings.hpp"
#include "api/views/history.hpp"
#include "api/views/searches.hpp"
#include "api/views/sweeps.hpp"
#include "api/views/variants.hpp"
#include "recipes/results/csv.hpp"

namespace sweepd {
namespace {

http::Response showResults(const Exchange& exchange) {
  const auto id = exchange.id<SweepId>();
  const PointKind kind = exchange.choice<PointKind>("kind").value_or(PointKind::Throughput);
  const bool wantsCsv = exchange.choice("format", {"json", "csv"}) == "csv";
  Readers& readers = exchange.context.readers;
  const ResultPages pages(readers, readers.read([&](Database& db) {
    return store::pointsWithResults(db, findOrRefuse(db, id).id, kind);
  }),
                          {.annotate = exchange.flag("annotate"),
                           .showsAllRuns = exchange.choice("repeats", {"median", "all"}) == "all"});
  if (!wantsCsv) return pages.asJson();
  http::Response response = pages.asCsv();
  response.headers.emplace("Content-Disposition",
                           fmt::format(R"(attachment; filename="sweep-{}-{}.csv")", id, kind));
  return response;
}

double thresholdIn(const Exchange& exchange) {
  const auto written = exchange.text("threshold");
  if (!written) return tuning::kDefaultThreshold;
  const Json number = wire::parse<Json>(*written).value_or(Json());
  if (number.is_number() && number >= 0 && number <= 1) return number.get<double>();
  throw Refusal(Status::BadRequest, "`threshold` must be a share from 0 to 1, such as 0.05");
}

views::Comparison comparisonFor(const Exchange& exchange, Database& db) {
  const double threshold = thresholdIn(exchange);
  return views::compareSweep(db, findOrRefuse(db, exchange.id<SweepId>()),
                             exchange.idIn<SweepId>("with"), threshold);
}

http::Response showComparison(const Exchange& exchange) {
  return exchange.view(
      [&](Database& db) { return views::comparison(db, comparisonFor(exchange, db)); });
}

http::Response confirmComparison(const Exchange& exchange) {
  Context& context = exchange.context;
  // It takes its arguments as `compare` does, so one in the body must not pass unnoticed.
  readBody(exchange.body(), [](Fields& /*fields*/) {});
  const ExtraRuns wanted = context.readers.read(
      [&](Database& db) { return comparisonFor(exchange, db).runsToConfirm(); });
  const auto sweeps = context.sweeps.confirm(wanted, exchange.caller);
  return exchange.view([&](Database& db) {
    Json items = Json::array();
    for (const SweepId id : sweeps) items.push_back(views::sweep(db, db.get(id)));
    return views::wholeList(std::move(items));
  });
}

http::Response showVariants(const Exchange& exchange) {
  return exchange.view([&](Database& db) {
    return views::variants(db, findOrRefuse(db, exchange.id<SweepId>()).id);
  });
}

http::Response showSearches(const Exchange& exchange) {
  return exchange.view(
      [&](Database& db) { return views::searches(db, findOrRefuse(db, exchange.id<SweepId>())); });
}

http::Response showHistory(const Exchange& exchange) {
  const auto key = exchange.text("key");
  if (!key) throw Refusal(Status::BadRequest, "name a recipe with `key`");
  const views::HistoryFilter filter{
      .recipe = *key,
      .conc = exchange.number("conc", 1),
      .sku = exchange.text("sku"),
      .kind = exchange.choice<PointKind>("kind").value_or(PointKind::Throughput),
      .sweeps = exchange.limit()};
  const bool wantsCsv = exchange.choice("format", {"json", "csv"}) == "csv";
  Json rows =
      exchange.context.readers.read([&](Database& db) { return views::history(db, filter); });
  if (!wantsCsv) return http::json(views::wholeList(std::move(rows)));
  return {.type = "text/csv; charset=utf-8",
          .body = toCsv(rows),
          .headers = {{"Content-Disposition", R"(attachment; filename="history.csv")"}}};
}

http::Response showExport(const Exchange& exchange) {
  const auto id = exchange.id<SweepId>();
  const bool wantsList = exchange.choice("format", {"tar", "json"}) == "json";
  auto files = ingest::exportSweep(exchange.context, id);
  if (!wantsList) {
    return {.type = "application/x-tar",
            .headers = {{"Content-Disposition",
                         fmt::format(R"(attachment; filename="sweep-{}.tar")", id)}},
            .stream = ingest::tarOf(exchange.context.files, std::move(files))};
  }
  Json items = Json::array();
  for (const auto& file : files) {
    items.push_back(
        file.attempt
            ? Json{{"path", file.path}, {"attempt_id", file.attempt->id}, {"name", file.file.name}}
            : Json{{"path", file.path}, {"text", file.text}});
  }
  return http::json(views::wholeList(std::move(items)));
}

}  // namespace

Routes resultRoutes() {
  return {
      {"GET", "/v1/sweeps/{id}/results", Role::Viewer, showResults, http::Workload::Slow},
      {"GET", "/v1/sweeps/{id}/compare", Role::Viewer, showComparison, http::Workload::Slow},
      {"POST", "/v1/sweeps/{id}/confirm", Role::Bot, confirmComparison},
      {"GET", "/v1/sweeps/{id}/variants", Role::Viewer, showVariants, http::Workload::Slow},
      {"GET", "/v1/sweeps/{id}/search", Role::Viewer, showSearches, http::Workload::Slow},
      {"GET", "/v1/sweeps/{id}/export", Role::Viewer, showExport, http::Workload::ClusterFiles},
      {"GET", "/v1/history", Role::Viewer, showHistory, http::Workload::Slow},
  };
}

}  // namespace sweepd
