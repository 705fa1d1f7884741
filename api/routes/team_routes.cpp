#include "api/routes/route.hpp"
#include "api/views/common.hpp"
#include "recipes/results/csv.hpp"
#include "store/queries/usage.hpp"

namespace sweepd {
namespace {

constexpr Duration kUsualPeriod = Days(30);

http::Response listTeams(const Exchange& exchange) {
  return exchange.view([&](Database& db) {
    Json items = Json::array();
    for (const auto& team : exchange.context.fleet.teams(db)) {
      items.push_back({{"name", team.name},
                       {"weight", team.weight},
                       {"gpus_held", team.gpusHeld},
                       {"max_gpus", orNull(team.maxGpus)},
                       {"max_gpus_by_pool", team.maxGpusByPool},
                       {"max_priority", orNull(team.maxPriority)}});
    }
    return views::wholeList(std::move(items));
  });
}

std::optional<Time> timeIn(const Exchange& exchange, const std::string& name, Time now) {
  const auto text = exchange.text(name);
  if (!text) return std::nullopt;
  if (const auto ago = parseDuration(*text)) return now - *ago;
  if (const auto time = parseTime(*text)) return time;
  throw Refusal(
      Status::BadRequest,
      fmt::format(
          "`{}` takes a date such as 2026-11-01, an RFC 3339 time, or a time ago such as 7d",
          name));
}

std::vector<UsageGroup> groupsIn(const Exchange& exchange) {
  std::vector<UsageGroup> groups;
  for (const auto& name : split(exchange.text("by").value_or("team"), ',')) {
    const auto group = parseEnum<UsageGroup>(name);
    if (!group)
      throw Refusal(Status::BadRequest, fmt::format("`by` takes {}, and not `{}`",
                                                    join(allNames<UsageGroup>(), ", "), name));
    if (!contains(groups, *group)) groups.push_back(*group);
  }
  return groups;
}

store::UsageFilter usageFilterIn(const Exchange& exchange) {
  const Time now = exchange.context.now();
  const Time to = timeIn(exchange, "to", now).value_or(now + 1ms);
  const Time from = timeIn(exchange, "from", now).value_or(to - kUsualPeriod);
  if (from >= to) throw Refusal(Status::BadRequest, "`from` must come before `to`");
  return {from, to, exchange.text("team"), groupsIn(exchange)};
}

Json usageRow(const store::UsageSum& sum, const std::vector<UsageGroup>& groups) {
  Json row = Json::object();
  for (const UsageGroup group : groups) row[nameOf(group)] = views::textOrNull(sum.names.at(group));
  row["gpu_hours"] = inHours(sum.time.spent());
  row["gpu_hours_useful"] = inHours(sum.time.useful);
  row["gpu_hours_wasted"] = inHours(sum.time.wasted);
  row["gpu_hours_saved"] = inHours(sum.time.saved);
  return row;
}

http::Response showUsage(const Exchange& exchange) {
  const store::UsageFilter filter = usageFilterIn(exchange);
  const bool wantsCsv = exchange.choice("format", {"json", "csv"}) == "csv";
  Json rows = Json::array();
  for (const auto& sum :
       exchange.context.readers.read([&](Database& db) { return store::sumUsage(db, filter); })) {
    rows.push_back(usageRow(sum, filter.groups));
  }
  if (wantsCsv) {
    store::UsageSum none;
    for (const UsageGroup group : filter.groups) none.names[group] = "-";
    // A period without usage still has its header.
    CsvColumns columns;
    columns.learn(Json::array({usageRow(none, filter.groups)}));
    return {.type = "text/csv; charset=utf-8",
            .body = columns.header() + columns.lines(rows),
            .headers = {{"Content-Disposition", R"(attachment; filename="usage.csv")"}}};
  }
  Json view = views::wholeList(std::move(rows));
  view.update({{"from", views::timestamp(filter.from)}, {"to", views::timestamp(filter.to)}});
  return http::json(view);
}

}  // namespace

Routes teamRoutes() {
  return {{"GET", "/v1/teams", Role::Viewer, listTeams},
          {"GET", "/v1/usage", Role::Viewer, showUsage, http::Workload::Slow}};
}

}  // namespace sweepd
