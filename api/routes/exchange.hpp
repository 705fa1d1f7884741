#pragma once

#include <functional>
#include <optional>

#include "api/commands/context.hpp"
#include "api/http/message.hpp"
#include "api/metrics/metrics.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {

/// One request, as its handler sees it. Each reader of the query refuses a bad value with 400, and
/// gives nothing for one that is absent or empty.
struct Exchange {
  Context& context;
  Metrics& metrics;
  const http::Request& request;
  Strings arguments;  ///< the path's parameters, in order
  Caller caller;
  Token token;  ///< an empty one on a route that needs none

  /// The path's first parameter.
  template <class IdType>
  [[nodiscard]] IdType id() const {
    return IdType(idNumber());
  }
  /// An empty body is an empty object.
  [[nodiscard]] Json body() const;

  [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
  [[nodiscard]] std::optional<std::string> choice(const std::string& name,
                                                  const Strings& allowed) const;
  template <NamedEnum Enum>
  [[nodiscard]] std::optional<Enum> choice(const std::string& name) const {
    return parseEnum<Enum>(choice(name, allNames<Enum>()).value_or(""));
  }
  [[nodiscard]] std::optional<int64_t> number(const std::string& name, int64_t least = 0,
                                              std::optional<int64_t> most = std::nullopt) const;
  template <class IdType>
  [[nodiscard]] std::optional<IdType> idIn(const std::string& name) const {
    const auto value = number(name, 1);
    return value ? std::optional(IdType(*value)) : std::nullopt;
  }
  [[nodiscard]] bool flag(const std::string& name) const;

  [[nodiscard]] int64_t limit() const;
  /// It asks for one record more than `limit`, which shows whether there is a next page.
  [[nodiscard]] store::Page page() const;

  /// Replies with a view of one snapshot of the store.
  [[nodiscard]] http::Response view(const std::function<Json(Database&)>& read) const {
    return http::json(context.readers.read(read));
  }

  [[nodiscard]] int64_t idNumber() const;
};

}  // namespace sweepd
