#include "api/server/web_socket_client.hpp"

#include <poll.h>
#include <boost/asio/system_executor.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/websocket.hpp>
#include <boost/url.hpp>

#include "api/http/curl.hpp"
#include "recipes/base/text.hpp"

namespace sweepd::http {
namespace {

using ErrorCode = boost::system::error_code;

/// Asio's SyncStream, over a connection of libcurl's.
class CurlStream {
 public:
  using executor_type = boost::asio::system_executor;

  explicit CurlStream(WebSocketTarget target)
      : target_(std::move(target)),
        curl_(curlFor("http" + target_.url.substr(std::string_view("ws").size()))) {
    if (!curl_) throw std::runtime_error("libcurl cannot start");
    curl_easy_setopt(curl_.get(), CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(curl_.get(), CURLOPT_HTTPPROXYTUNNEL, 1L);
    curl_easy_setopt(curl_.get(), CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    if (const CURLcode code = curl_easy_perform(curl_.get()); code != CURLE_OK)
      throw std::runtime_error(curl_easy_strerror(code));
    curl_easy_getinfo(curl_.get(), CURLINFO_ACTIVESOCKET, &socket_);
  }

  static executor_type get_executor() { return {}; }

  size_t read_some(const auto& buffers, ErrorCode& error) {
    const auto buffer = boost::beast::buffers_front(buffers);
    size_t count = 0;
    error = repeatUntilDone(
        POLLIN, [&] { return curl_easy_recv(curl_.get(), buffer.data(), buffer.size(), &count); });
    if (!error && count == 0 && buffer.size() > 0) error = boost::asio::error::eof;
    return count;
  }

  size_t write_some(const auto& buffers, ErrorCode& error) {
    const std::string bytes = boost::beast::buffers_to_string(buffers);
    size_t count = 0;
    error = repeatUntilDone(
        POLLOUT, [&] { return curl_easy_send(curl_.get(), bytes.data(), bytes.size(), &count); });
    return count;
  }

  // Beast requires these to be declared, and calls only the forms above.
  size_t read_some(const auto& buffers);
  size_t write_some(const auto& buffers);

  friend void teardown(boost::beast::role_type /*role*/, CurlStream& /*stream*/, ErrorCode& error) {
    error = {};
  }
  friend void beast_close_socket(CurlStream& /*stream*/) {}

 private:
  ErrorCode repeatUntilDone(short event, const std::function<CURLcode()>& transfer) {
    constexpr Duration kLook = 200ms;
    for (Duration waited{}; waited < target_.longestSilence; waited += kLook) {
      const CURLcode code = transfer();
      if (code == CURLE_OK) return {};
      if (code != CURLE_AGAIN) return boost::asio::error::connection_reset;
      if (target_.isAbandoned()) return boost::asio::error::operation_aborted;
      pollfd ready{socket_, event, 0};
      poll(&ready, 1, static_cast<int>(kLook.count()));
    }
    return boost::asio::error::timed_out;
  }

  WebSocketTarget target_;
  CurlHandle curl_;
  curl_socket_t socket_ = CURL_SOCKET_BAD;
};

class BeastWebSocket final : public WebSocket {
 public:
  BeastWebSocket(const WebSocketTarget& target, const boost::urls::url_view& url)
      : stream_(target) {
    const std::string path = url.encoded_path().empty() ? "/" : "";
    stream_.handshake(std::string(url.encoded_host_and_port()),
                      path + std::string(url.encoded_target()));
  }

  std::string receive() override {
    boost::beast::flat_buffer message;
    stream_.read(message);
    return boost::beast::buffers_to_string(message.data());
  }

  void send(const std::string& text) override { stream_.write(boost::asio::buffer(text)); }

 private:
  boost::beast::websocket::stream<CurlStream, /*deflateSupported=*/false> stream_;
};

}  // namespace

std::unique_ptr<WebSocket> openWebSocket(const WebSocketTarget& target) {
  const auto url = boost::urls::parse_uri(target.url);
  if (!url || !(target.url.starts_with("wss://") || target.url.starts_with("ws://")))
    throw std::runtime_error("that is no WebSocket's address");
  return std::make_unique<BeastWebSocket>(target, *url);
}

}  // namespace sweepd::http
