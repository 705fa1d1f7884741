#include "api/server/reading.hpp"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/url/parse.hpp>

#include "api/server/writing.hpp"

namespace sweepd::http {
namespace {

using Parser = beast::http::request_parser<beast::http::string_body>;
using HttpError = beast::http::error;

constexpr uint32_t kMaxHeaderBytes = 16'384;
/// Beast sets no limit on the size line and the trailers of a chunked body.
constexpr size_t kMaxUnparsedBytes = size_t{4} * kMaxHeaderBytes;

Refusal refusalFor(beast::error_code error, const HttpLimits& limits) {
  if (error == HttpError::body_limit) {
    return {Status::ContentTooLarge,
            fmt::format("the body is larger than {} bytes", limits.bodyBytes)};
  }
  if (error == HttpError::header_limit) {
    return {Status::BadRequest,
            fmt::format("the headers are larger than {} bytes", kMaxHeaderBytes)};
  }
  if (error == HttpError::partial_message) {
    return {Status::BadRequest,
            "the request did not arrive within " + describeDuration(limits.headerTime)};
  }
  return {Status::BadRequest, "malformed HTTP: " + error.message()};
}

Incoming incomingOf(Parser::value_type message) {
  Request request{.method = std::string(message.method_string()),
                  .target = std::string(message.target()),
                  .body = std::move(message.body())};
  // Browsers and curl send the brackets of a glob as they are.
  const std::string escaped = replaceAll(replaceAll(request.target, "[", "%5B"), "]", "%5D");
  const auto url = boost::urls::parse_origin_form(escaped);
  if (!url) {
    return {.refusal = Refusal(Status::BadRequest, "the request's target is not a valid URL path")};
  }

  for (const auto& segment : url->segments()) request.path.push_back(segment);
  for (const auto& parameter : url->params()) request.query[parameter.key] = parameter.value;
  for (const auto& header : message) {
    request.headers[lowercase(header.name_string())] = header.value();
  }
  return {.request = std::move(request),
          .keepsAlive = message.keep_alive() && message.version() == kHttp11};
}

beast::error_code parseSome(Parser& parser, beast::flat_buffer& input) {
  if (input.size() == 0) return HttpError::need_more;
  beast::error_code error;
  input.consume(parser.put(input.data(), error));
  const bool isUsable = !error || error == HttpError::need_more;
  if (isUsable && input.size() > kMaxUnparsedBytes) return HttpError::header_limit;
  return error;
}

/// The body gets a deadline of its own.
awaitable<void> startBody(Connection& connection, const Parser& parser, Duration time) {
  if (beast::iequals(parser.get()[beast::http::field::expect], "100-continue")) {
    const std::string invitation = continueHead();
    co_await connection.write(invitation);
  }
  connection.expireAfter(time);
}

/// Fails with `end_of_stream` when the client left or stayed silent between requests.
awaitable<beast::error_code> parseRequest(Connection& connection, Parser& parser, Duration time) {
  connection.expireAfter(time);
  bool bodyHasStarted = false;
  while (true) {
    const beast::error_code error = parseSome(parser, connection.input());
    const bool needsMore = error == HttpError::need_more;
    if (parser.is_done() || (error && !needsMore)) co_return error;
    if (parser.is_header_done() && !bodyHasStarted) {
      bodyHasStarted = true;
      co_await startBody(connection, parser, time);
    }
    if (!needsMore) continue;
    const bool hasMore = co_await connection.read();
    if (hasMore) continue;
    co_return connection.hasExpired() && parser.got_some() ? HttpError::partial_message
                                                           : HttpError::end_of_stream;
  }
}

}  // namespace

awaitable<Incoming> readRequest(Connection& connection, HttpLimits limits) {
  Parser parser;
  parser.body_limit(limits.bodyBytes);
  parser.header_limit(kMaxHeaderBytes);
  const beast::error_code error = co_await parseRequest(connection, parser, limits.headerTime);

  Incoming incoming;
  if (!error) {
    incoming = incomingOf(parser.release());
  } else if (error != HttpError::end_of_stream) {
    incoming.refusal = refusalFor(error, limits);
  }
  co_return incoming;
}

}  // namespace sweepd::http
