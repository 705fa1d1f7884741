#include "api/routes/router.hpp"

#include "api/body.hpp"
#include "api/clock.hpp"
#include "api/log.hpp"

namespace sweepd {
namespace {

std::optional<Strings> argumentsOf(const Strings& pattern, const Strings& path) {
  Strings arguments;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (i >= path.size()) return std::nullopt;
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
  return pattern.size() == path.size() ? std::optional(arguments) : std::nullopt;
}

struct Found {
  const Route* route = nullptr;
  Strings arguments;
  Strings otherMethods;
};

Found findRoute(const http::Request& request) {
  static const std::vector<Strings> patterns = [] {
    std::vector<Strings> all;
    for (const auto& route : allRoutes()) all.push_back(words(replaceAll(route.path, "/", " ")));
    return all;
  }();
  Found found;
  for (size_t i = 0; i < patterns.size(); ++i) {
    auto arguments = argumentsOf(patterns[i], request.path);
    if (!arguments) continue;
    if (allRoutes()[i].method == request.method) return {&allRoutes()[i], std::move(*arguments)};
    found.otherMethods.push_back(allRoutes()[i].method);
  }
  return found;
}

std::string bearerOf(const http::Request& request) {
  const Strings parts = words(http::valueOf(request.headers, "authorization"));
  return parts.size() == 2 && lowercase(parts[0]) == "bearer" ? parts[1] : "";
}

}  // namespace

int64_t Exchange::id() const {
  const auto id = parseInteger(arguments.at(0));
  if (!id) {
    throw Refusal(404, "`" + std::string(truncateUtf8(arguments[0], 100)) + "` is not an id");
  }
  return *id;
}

Json Exchange::body() const {
  try {
    return trim(request.body).empty() ? Json::object() : parseJson(request.body);
  } catch (const InputError& error) {
    throw refusalOf(400, error);
  }
}

std::string Exchange::choice(const std::string& name, const Strings& allowed) const {
  std::string value = text(name);
  if (!value.empty() && !contains(allowed, value)) {
    throw Refusal(400, "`" + name + "` must be one of " + join(allowed, ", "));
  }
  return value;
}

int64_t Exchange::number(const std::string& name, int64_t fallback, int64_t least,
                         int64_t most) const {
  if (text(name).empty()) return fallback;
  const auto value = parseInteger(text(name));
  if (!value || *value < least || *value > most) {
    throw Refusal(400, "`" + name + "` must be a whole number from " + std::to_string(least) +
                           (most < INT32_MAX ? " to " + std::to_string(most) : " up"));
  }
  return *value;
}

bool Exchange::flag(const std::string& name) const {
  const std::string value = choice(name, {"true", "false", "1", "0"});
  return request.query.contains(name) && value != "false" && value != "0";
}

const Routes& allRoutes() {
  static const Routes routes = [] {
    Routes all;
    for (const auto& group :
         {sweepRoutes(), serviceRoutes(), attemptRoutes(), adminRoutes(), chatRoutes()}) {
      all.insert(all.end(), group.begin(), group.end());
    }
    return all;
  }();
  return routes;
}

bool Router::isSlow(const http::Request& request) {
  const Route* route = findRoute(request).route;
  return route != nullptr && (route->slow || route->method != "GET");
}

http::Response Router::answer(const http::Request& request) {
  const auto start = std::chrono::steady_clock::now();
  std::string routeName = "unknown";
  http::Response response;
  try {
    response = dispatch(request, routeName);
  } catch (const Refusal& refusal) {
    response = http::problem(refusal.status, refusal.what(), refusal.extra);
  } catch (const InputError& error) {
    const Refusal refusal = refusalOf(422, error);
    response = http::problem(refusal.status, refusal.what(), refusal.extra);
  } catch (const std::runtime_error& error) {
    // The store, the disk or a cluster: nothing that the caller did, and worth another try.
    log::error(routeName + ": " + error.what());
    response = http::problem(503, error.what());
  } catch (const std::exception& error) {
    log::error(routeName + ": " + error.what());
    response = http::problem(500, "sweepd has a fault; its log has the details");
  }
  context_.metrics.request(
      routeName, response.status,
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return response;
}

http::Response Router::dispatch(const http::Request& request, std::string& routeName) {
  Found found = findRoute(request);
  const Route* route = found.route;
  if (route != nullptr) routeName = route->method + " " + route->path;
  Role needed = !request.path.empty() && request.path[0] == "v1" ? Role::Viewer : Role::Anyone;
  if (route != nullptr) needed = route->role;
  const std::string secret = needed == Role::Anyone ? "" : bearerOf(request);
  const auto token = secret.empty() ? std::nullopt : context_.readers.read([&](Database& db) {
    return store::validToken(db, secret);
  });
  const int64_t rate = context_.commands.settings()->limits.requestsPerSecond;
  if (!rateLimit_.admits(token ? token->hash : request.peer, rate, currentTime())) {
    throw Refusal(429, "more than " + std::to_string(rate) + " requests in one second");
  }
  if (needed != Role::Anyone && !token) {
    throw Refusal(401, secret.empty() ? "send a token as `Authorization: Bearer TOKEN`"
                                      : "the token is unknown or revoked");
  }
  if (route == nullptr && found.otherMethods.empty()) {
    throw Refusal(404, "there is no such route; /openapi.json lists them");
  }
  if (route == nullptr) {
    http::Response response =
        http::problem(405, "this route takes " + join(found.otherMethods, " or "));
    response.headers["Allow"] = join(found.otherMethods, ", ");
    return response;
  }
  if (token && roleNamed(token->role) < needed) {
    throw Refusal(403, "this takes the role `" + kRoleNames[static_cast<size_t>(needed)] +
                           "`, and the token has `" + token->role + "`");
  }
  Exchange exchange{context_,
                    request,
                    std::move(found.arguments),
                    {.name = token ? token->name : ""},
                    token.value_or(Token{})};
  const std::string key = http::valueOf(request.headers, "idempotency-key");
  if (key.empty() || !token || request.method != "POST") return route->handle(exchange);
  return once(*route, exchange, sha256(token->hash + key));
}

http::Response Router::once(const Route& route, Exchange& exchange, const std::string& key) {
  std::unique_lock lock(mutex_);
  keyFreed_.wait(lock, [&] { return keysInFlight_.insert(key).second; });
  lock.unlock();
  const std::shared_ptr<void> release(nullptr, [&](void*) {
    const std::scoped_lock held(mutex_);
    keysInFlight_.erase(key);
    keyFreed_.notify_all();
  });
  const std::string requestHash = sha256(exchange.request.target + canonical(exchange.body()));
  if (const auto kept =
          context_.readers.read([&](Database& db) { return store::keptReply(db, key); })) {
    if (kept->requestHash != requestHash) {
      throw Refusal(422, "this Idempotency-Key was used for a different request");
    }
    return {static_cast<int>(kept->status),
            "application/json",
            kept->body,
            {{"Idempotent-Replay", "true"}}};
  }
  // Stored with the sweep itself, for a crash between that commit and this one.
  exchange.caller.requestKey = sha256(key + requestHash);
  http::Response response = route.handle(exchange);
  Json body = Json::parse(response.body);
  body.erase("token");
  KeptReply reply{0, key, requestHash, response.status, dump(body) + "\n", currentTime()};
  context_.commands.write([&](Database& db) { db.save(reply); });
  return response;
}

}  // namespace sweepd
