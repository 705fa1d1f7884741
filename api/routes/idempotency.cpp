#include "api/routes/idempotency.hpp"

#include "store/queries/access.hpp"

namespace sweepd {
namespace {

/// A new token's secret is never stored.
std::string bodyToKeep(const http::Response& response) {
  Json body = Json::parse(response.body);
  body.erase("token");
  return dump(body) + "\n";
}

}  // namespace

IdempotentReplies::Turn::Turn(IdempotentReplies& owner, std::string key)
    : owner_(owner), key_(std::move(key)) {
  std::unique_lock lock(owner_.mutex_);
  owner_.keyFreed_.wait(lock, [&] { return !owner_.keysInUse_.contains(key_); });
  owner_.keysInUse_.insert(key_);
}

IdempotentReplies::Turn::~Turn() {
  const std::scoped_lock lock(owner_.mutex_);
  owner_.keysInUse_.erase(key_);
  owner_.keyFreed_.notify_all();
}

http::Response IdempotentReplies::answerOnce(const Route& route, Exchange& exchange,
                                             const std::string& clientKey) {
  Context& context = exchange.context;
  // Each token has keys of its own.
  const std::string key = sha256(exchange.token.hash + clientKey);
  const Turn turn(*this, key);

  const std::string requestHash = sha256(exchange.request.target + canonical(exchange.body()));
  if (const auto kept =
          context.readers.read([&](Database& db) { return store::keptReply(db, key); })) {
    if (kept->requestHash != requestHash) {
      throw Refusal(Status::Unprocessable, "this Idempotency-Key was used for a different request");
    }
    return {.status = static_cast<Status>(kept->status),
            .type = "application/json",
            .body = kept->body,
            .headers = {{"Idempotent-Replay", "true"}}};
  }

  // It is stored with the sweep itself, for a crash between that commit and the next.
  exchange.caller.requestKey = sha256(key + requestHash);
  http::Response response = route.handle(exchange);
  const KeptReply reply{.key = key,
                        .requestHash = requestHash,
                        .status = codeOf(response.status),
                        .body = bodyToKeep(response)};
  context.access.change(
      [&](Database& /*db*/, AccessChanges& changes) { changes.keepReply(reply); });
  return response;
}

}  // namespace sweepd
