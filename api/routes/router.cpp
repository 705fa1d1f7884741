#include "api/routes/router.hpp"

#include "api/routes/description.hpp"
#include "store/queries/access.hpp"

namespace sweepd {
namespace {

/// Nothing when the path does not fit the pattern.
std::optional<Strings> argumentsOf(const Strings& pattern, const Strings& path) {
  if (path.size() < pattern.size()) return std::nullopt;
  Strings arguments;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == "{path}") {
      arguments.push_back(join({path.begin() + static_cast<ptrdiff_t>(i), path.end()}, "/"));
      return arguments;
    }
    if (pattern[i].starts_with('{')) {
      arguments.push_back(path[i]);
    } else if (pattern[i] != path[i]) {
      return std::nullopt;
    }
  }
  return pattern.size() == path.size() ? std::optional(std::move(arguments)) : std::nullopt;
}

/// The segments of each route's path, in the order of `allRoutes`.
const std::vector<Strings>& routePatterns() {
  static const std::vector<Strings> patterns = [] {
    std::vector<Strings> all;
    for (const auto& route : allRoutes()) all.push_back(words(replaceAll(route.path, "/", " ")));
    return all;
  }();
  return patterns;
}

std::optional<std::string> bearerOf(const http::Request& request) {
  const Strings parts = words(request.header("authorization"));
  if (parts.size() != 2 || lowercase(parts.front()) != "bearer") return std::nullopt;
  return parts.back();
}

http::Response methodNotAllowed(const Strings& allowed) {
  http::Response response =
      http::problem({Status::MethodNotAllowed, "this route takes " + join(allowed, " or ")});
  response.headers.emplace("Allow", join(allowed, ", "));
  return response;
}

}  // namespace

const Routes& allRoutes() {
  static const Routes routes = [] {
    Routes all;
    for (const auto group : {sweepRoutes, pointRoutes, resultRoutes, serviceRoutes, eventRoutes,
                             attemptRoutes, fleetRoutes, teamRoutes, accessRoutes, chatRoutes}) {
      append(all, group());
    }
    return all;
  }();
  return routes;
}

struct Router::Lookup {
  const Route* route = nullptr;
  Strings arguments;
  Strings otherMethods;  ///< of the same path, where there is no route
};

Router::Lookup Router::lookUp(const http::Request& request) {
  Lookup lookup;
  for (size_t i = 0; i < allRoutes().size(); ++i) {
    auto arguments = argumentsOf(routePatterns()[i], request.path);
    if (!arguments) continue;
    const Route& route = allRoutes()[i];
    if (route.method == request.method) return {&route, std::move(*arguments)};
    lookup.otherMethods.push_back(route.method);
  }
  return lookup;
}

http::Workload Router::workloadOf(const http::Request& request) {
  const Route* route = lookUp(request).route;
  if (route == nullptr) return http::Workload::Quick;
  return route->method == "GET" ? route->workload : http::Workload::Slow;
}

http::Response Router::answer(const http::Request& request) {
  const auto startedAt = std::chrono::steady_clock::now();
  Lookup lookup = lookUp(request);
  const std::string name =
      lookup.route == nullptr ? "unknown" : lookup.route->method + " " + lookup.route->path;

  http::Response response;
  try {
    response = handle(request, std::move(lookup));
  } catch (const Refusal& refusal) {
    response = http::problem(refusal);
  } catch (const InputError& error) {
    response = http::problem(Refusal::of(Status::Unprocessable, error));
  } catch (const std::runtime_error& error) {
    // The store, the disk or a cluster: nothing that the caller did, and worth another try.
    context_.log.error(name + ": " + error.what());
    response = http::problem({Status::Unavailable, error.what()});
  } catch (const std::exception& error) {
    context_.log.error(name + ": " + error.what());
    response =
        http::problem({Status::InternalError, "sweepd has a fault; its log has the details"});
  }
  metrics_.request(name, response.status, std::chrono::steady_clock::now() - startedAt);
  return response;
}

std::optional<Token> Router::admit(const http::Request& request, std::optional<Role> needed) {
  const auto secret = needed ? bearerOf(request) : std::nullopt;
  std::optional<Token> token;
  if (secret) {
    const std::string hash = sha256(*secret);
    token = context_.readers.read([&](Database& db) { return store::validToken(db, hash); });
  }

  const int64_t rate = context_.settings()->limits.requestsPerSecond;
  if (!rateLimit_.admits(token ? token->hash : request.peer, rate, context_.now())) {
    throw Refusal(Status::TooManyRequests,
                  fmt::format("more than {} requests in one second", rate));
  }
  if (!needed) return std::nullopt;
  if (!secret) throw Refusal(Status::Unauthorized, "send a token as `Authorization: Bearer TOKEN`");
  if (!token) throw Refusal(Status::Unauthorized, "the token is unknown or revoked");
  if (token->role < *needed) {
    throw Refusal(Status::Forbidden, fmt::format("this takes the role `{}`, and the token has `{}`",
                                                 *needed, token->role));
  }
  return token;
}

http::Response Router::handle(const http::Request& request, Lookup lookup) {
  if (lookup.route == nullptr) {
    // Without a token, a caller learns nothing of the API, not even which paths it lacks.
    const bool isOfApi = !request.path.empty() && request.path.front() == "v1";
    admit(request, isOfApi ? std::optional(Role::Viewer) : kAnyone);
    if (!lookup.otherMethods.empty()) return methodNotAllowed(lookup.otherMethods);
    throw Refusal(Status::NotFound, "there is no such route; /openapi.json lists them");
  }

  const Route& route = *lookup.route;
  Exchange exchange{.context = context_,
                    .metrics = metrics_,
                    .request = request,
                    .arguments = std::move(lookup.arguments),
                    .token = admit(request, route.role).value_or(Token())};
  exchange.caller.name = exchange.token.name;
  exchange.caller.team = exchange.token.team;
  exchange.caller.actsForAllTeams = exchange.token.role == Role::Operator;

  const std::string key = request.header("idempotency-key");
  const bool mayBeRepeat = !key.empty() && route.role && route.method == "POST";
  http::Response response =
      mayBeRepeat ? replies_.answerOnce(route, exchange, key) : route.handle(exchange);
  if (route.role) warnOfUnknownParameters(route, request.query, response);
  return response;
}

}  // namespace sweepd
