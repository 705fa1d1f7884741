#include "api/server/writing.hpp"

#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/http/chunk_encode.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/serializer.hpp>

namespace sweepd::http {
namespace {

using Head = boost::beast::http::response<boost::beast::http::empty_body>;

bool isChunked(const Response& response) { return response.stream && !response.streamLength; }

std::string serializeHead(const Head& head) {
  boost::beast::http::response_serializer<boost::beast::http::empty_body> serializer(head);
  serializer.split(true);
  std::string bytes;
  boost::beast::error_code error;
  // With `split`, the first buffers are the whole head.
  serializer.next(error, [&](boost::beast::error_code& /*error*/, const auto& buffers) {
    bytes = boost::beast::buffers_to_string(buffers);
  });
  return bytes;
}

}  // namespace

std::string headOf(const Response& response, bool keepsAlive) {
  using boost::beast::http::field;
  Head head(boost::beast::http::int_to_status(codeOf(response.status)), kHttp11);
  if (!response.type.empty()) head.insert(field::content_type, response.type);
  for (const auto& [name, value] : response.headers) head.insert(name, value);
  head.insert("X-Content-Type-Options", "nosniff");
  head.insert(field::cache_control, "no-store");
  if (!keepsAlive) head.keep_alive(false);
  if (isChunked(response)) {
    head.chunked(true);
  } else {
    head.content_length(response.streamLength.value_or(response.body.size()));
  }
  return serializeHead(head);
}

std::string streamBytesOf(const Response& response, std::optional<std::string> piece) {
  using boost::beast::buffers_to_string;
  if (!isChunked(response)) return std::move(piece).value_or("");
  if (!piece) return buffers_to_string(boost::beast::http::make_chunk_last());
  return buffers_to_string(boost::beast::http::make_chunk(boost::asio::buffer(*piece)));
}

std::string continueHead() {
  return serializeHead(Head(boost::beast::http::status::continue_, kHttp11));
}

}  // namespace sweepd::http
