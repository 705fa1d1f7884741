#include "api/server/connection.hpp"

#include <poll.h>

namespace sweepd::http {
namespace {

constexpr Duration kWriteTime = 60s;
constexpr Duration kLingerTime = 2s;
constexpr size_t kReadBytes = 16'384;

using Transferred = std::tuple<beast::error_code, size_t>;

}  // namespace

Connection::Connection(tcp::socket socket, Certificate certificate)
    : socket_(std::move(socket)),
      certificate_(std::move(certificate)),
      timer_(socket_.get_executor()) {
  if (certificate_) {
    tls_ = std::make_unique<asio::ssl::stream<tcp::socket&>>(socket_, *certificate_);
  }
}

void Connection::expireAfter(Duration time) {
  deadline_->hasPassed = false;
  const uint64_t generation = ++deadline_->generation;
  timer_.expires_after(time);
  timer_.async_wait([this, weak = std::weak_ptr(deadline_), generation](beast::error_code error) {
    const auto deadline = weak.lock();
    if (error || !deadline || deadline->generation != generation) return;
    deadline->hasPassed = true;
    socket_.cancel(error);
  });
}

bool Connection::hasHungUp() {
  pollfd watched{socket_.native_handle(), POLLRDHUP, 0};
  return poll(&watched, 1, 0) > 0;
}

awaitable<bool> Connection::handshake() {
  if (!tls_) co_return true;
  const auto [error] = co_await tls_->async_handshake(asio::ssl::stream_base::server, kNoThrow);
  co_return !error;
}

awaitable<bool> Connection::read() {
  if (hasExpired()) co_return false;
  const asio::mutable_buffer space = input_.prepare(kReadBytes);
  Transferred transferred;
  if (tls_) {
    transferred = co_await tls_->async_read_some(space, kNoThrow);
  } else {
    transferred = co_await socket_.async_read_some(space, kNoThrow);
  }
  input_.commit(std::get<size_t>(transferred));
  co_return !std::get<beast::error_code>(transferred);
}

awaitable<bool> Connection::write(const std::string& bytes) {
  asio::const_buffer rest(bytes.data(), bytes.size());
  while (rest.size() > 0) {
    expireAfter(kWriteTime);
    Transferred transferred;
    if (tls_) {
      transferred = co_await tls_->async_write_some(rest, kNoThrow);
    } else {
      transferred = co_await socket_.async_write_some(rest, kNoThrow);
    }
    if (std::get<beast::error_code>(transferred)) co_return false;
    rest += std::get<size_t>(transferred);
  }
  co_return true;
}

awaitable<void> Connection::linger() {
  beast::error_code ignored;
  socket_.shutdown(tcp::socket::shutdown_send, ignored);
  expireAfter(kLingerTime);
  bool isOpen = true;
  while (isOpen) {
    input_.clear();
    isOpen = co_await read();
  }
}

}  // namespace sweepd::http
