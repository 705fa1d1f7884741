#pragma once

#include <utility>
// Boost 1.81's awaitable.hpp needs <utility> before it.
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/error.hpp>
#include <boost/beast/core/flat_buffer.hpp>

#include "api/server/server.hpp"

/// g++ 12 destroys a temporary inside a `co_await` expression twice, so in this folder every
/// operand has a name.
namespace sweepd::http {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::awaitable;
using asio::ip::tcp;

inline constexpr auto kNoThrow = asio::as_tuple(asio::use_awaitable);

/// A client's connection, with or without TLS. Its operations give false once it is lost.
class Connection {
 public:
  Connection(tcp::socket socket, Certificate certificate);

  /// What is still pending then fails.
  void expireAfter(Duration time);
  [[nodiscard]] bool hasExpired() const { return deadline_->hasPassed; }
  bool hasHungUp();

  awaitable<bool> handshake();
  /// Appends what has arrived.
  awaitable<bool> read();
  awaitable<bool> write(const std::string& bytes);
  /// Closing with unread input would reset the connection, and the client would never see our
  /// reply.
  awaitable<void> linger();

  /// What was read and not yet parsed.
  beast::flat_buffer& input() { return input_; }

 private:
  /// It outlives the connection for a timer's handler that is already on its way.
  struct Deadline {
    uint64_t generation = 0;
    bool hasPassed = false;
  };

  tcp::socket socket_;
  Certificate certificate_;
  std::unique_ptr<asio::ssl::stream<tcp::socket&>> tls_;
  beast::flat_buffer input_;
  asio::steady_timer timer_;
  std::shared_ptr<Deadline> deadline_ = std::make_shared<Deadline>();
};

}  // namespace sweepd::http
