#include "api/routes/result_pages.hpp"
#include "api/routes/route.hpp"
#include "api/views/comparison.hpp"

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
                          exchange.flag("annotate"));
  if (!wantsCsv) return pages.asJson();
  http::Response response = pages.asCsv();
  response.headers.emplace("Content-Disposition",
                           fmt::format(R"(attachment; filename="sweep-{}-{}.csv")", id, kind));
  return response;
}

double thresholdIn(const Exchange& exchange) {
  const auto written = exchange.text("threshold");
  if (!written) return views::kDefaultThreshold;
  const Json number = wire::parse<Json>(*written).value_or(Json());
  if (number.is_number() && number >= 0 && number <= 1) return number.get<double>();
  throw Refusal(Status::BadRequest, "`threshold` must be a share from 0 to 1, such as 0.05");
}

http::Response showComparison(const Exchange& exchange) {
  const double threshold = thresholdIn(exchange);
  return exchange.view([&](Database& db) {
    const Sweep sweep = findOrRefuse(db, exchange.id<SweepId>());
    return views::comparison(
        views::compareSweep(db, sweep, exchange.idIn<SweepId>("with"), threshold));
  });
}

}  // namespace

Routes resultRoutes() {
  return {
      {"GET", "/v1/sweeps/{id}/results", Role::Viewer, showResults, http::Workload::Slow},
      {"GET", "/v1/sweeps/{id}/compare", Role::Viewer, showComparison, http::Workload::Slow},
  };
}

}  // namespace sweepd
