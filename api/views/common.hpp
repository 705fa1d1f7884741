#pragma once

#include <optional>
#include <vector>

#include "recipes/base/json.hpp"
#include "recipes/base/text.hpp"
#include "recipes/base/time.hpp"
#include "store/model/ids.hpp"

/// Records as the API shows them. What is absent is null.
namespace sweepd::views {

inline Json timestamp(std::optional<Time> time) {
  return time ? Json(describeTime(*time)) : Json();
}

inline Json textOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

inline Json wholeList(Json items) { return {{"items", std::move(items)}, {"next", nullptr}}; }

/// From up to `limit + 1` records, the last of which only shows that there are more.
template <class Record, class View>
Json page(const std::vector<Record>& records, int64_t limit, View view) {
  Json items = Json::array();
  for (int64_t i = 0; i < std::min(limit, std::ssize(records)); ++i) {
    items.push_back(view(records[i]));
  }
  const bool hasMore = std::ssize(records) > limit;
  const Json next = hasMore ? Json(std::to_string(records[limit - 1].id.number())) : Json();
  return {{"items", std::move(items)}, {"next", next}};
}

}  // namespace sweepd::views
