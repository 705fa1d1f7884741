#pragma once

#include "api/commands.hpp"

/// The stored records as the API shows them.
namespace sweepd::views {

Json sweep(Database& db, const Sweep& sweep);
/// A sweep that was planned and not stored, with its points.
Json dryRun(const Commands::Submitted& planned);
Json point(Database& db, const Point& point, const std::vector<PoolStatus>& pools);
Json attempt(const Attempt& attempt);
/// What was handed to the cluster. It never held a secret.
Json command(const Json& submission);
Json pool(Database& db, const PoolStatus& pool);
Json quarantine(const Quarantine& quarantine);

/// `{"items": ..., "next": ...}` from up to `limit + 1` records, the last of which only shows that
/// there are more.
template <class Record, class View>
Json page(const std::vector<Record>& records, int64_t limit, View view) {
  Json items = Json::array();
  for (int64_t i = 0; i < std::min<int64_t>(limit, std::ssize(records)); ++i) {
    items.push_back(view(records[i]));
  }
  return {
      {"items", std::move(items)},
      {"next", std::ssize(records) > limit ? Json(std::to_string(records[limit - 1].id)) : Json()}};
}

inline Json wholeList(Json items) { return {{"items", std::move(items)}, {"next", nullptr}}; }
inline Json orNull(const std::string& text) { return text.empty() ? Json() : Json(text); }
inline Json orNull(int64_t number) { return number == 0 ? Json() : Json(number); }
inline double seconds(int64_t milliseconds) { return static_cast<double>(milliseconds) / 1000; }

/// Where a reused result came from; null for any other.
Json source(const Point& point);

}  // namespace sweepd::views
