#pragma once

#include "api/context.hpp"
#include "api/http/message.hpp"
#include "api/http/tokens.hpp"
#include "store/sweeps.hpp"

namespace sweepd {

/// One request, as its handler sees it. Each reader refuses a bad value with 400.
struct Exchange {
  Context& context;
  const http::Request& request;
  Strings arguments;  ///< the path's parameters, in order
  Caller caller;
  Token token;

  [[nodiscard]] int64_t id() const;
  /// An empty body is an empty object.
  [[nodiscard]] Json body() const;
  [[nodiscard]] std::string text(const std::string& name) const {
    return http::valueOf(request.query, name);
  }
  [[nodiscard]] std::string choice(const std::string& name, const Strings& allowed) const;
  [[nodiscard]] int64_t number(const std::string& name, int64_t fallback, int64_t least = 0,
                               int64_t most = INT64_MAX / 2) const;
  [[nodiscard]] bool flag(const std::string& name) const;
  [[nodiscard]] int64_t limit() const { return number("limit", 100, 1, 1000); }
  /// Replies with a view of one snapshot of the store.
  [[nodiscard]] http::Response read(const std::function<Json(Database&)>& view) const {
    return http::json(context.readers.read(view));
  }
};

struct Route {
  std::string method;
  std::string path;  ///< as OpenAPI writes it; `{path}` takes all that is left
  Role role;
  std::function<http::Response(const Exchange&)> handle;
  bool slow = false;  ///< a GET that may wait for git or a cluster, or read a whole sweep
};

using Routes = std::vector<Route>;

Routes sweepRoutes();
Routes attemptRoutes();
Routes adminRoutes();
Routes chatRoutes();
Routes serviceRoutes();

}  // namespace sweepd
