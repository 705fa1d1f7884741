#include "api/http/server.hpp"

#include <poll.h>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/parse_query.hpp>
#include <charconv>
#include <thread>
#include <utility>

#include "recipes/base/problems.hpp"

// g++ 12 destroys a temporary inside a `co_await` expression twice, so every operand here has a
// name.
namespace sweepd::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::awaitable;
using asio::ip::tcp;
using std::chrono::milliseconds;

constexpr auto kNoThrow = asio::as_tuple(asio::use_awaitable);
constexpr milliseconds kWriteTime{60'000};
constexpr milliseconds kStreamPause{150};
constexpr uint32_t kHeaderBytes = 16'384;

/// A client's connection, with or without TLS.
class Connection {
 public:
  Connection(tcp::socket socket, std::shared_ptr<asio::ssl::context> context)
      : socket_(std::move(socket)), context_(std::move(context)), timer_(socket_.get_executor()) {
    if (context_) tls_ = std::make_unique<asio::ssl::stream<tcp::socket&>>(socket_, *context_);
  }

  [[nodiscard]] bool expired() const { return deadline_->expired; }

  /// What is still pending then fails.
  void expireAfter(milliseconds time) {
    deadline_->expired = false;
    timer_.expires_after(time);
    timer_.async_wait(
        [this, weak = std::weak_ptr(deadline_), turn = ++deadline_->turn](beast::error_code error) {
          const auto deadline = weak.lock();
          if (error || !deadline || deadline->turn != turn) return;
          deadline->expired = true;
          socket_.cancel(error);
        });
  }

  awaitable<bool> handshake() {
    if (!tls_) co_return true;
    const auto [error] = co_await tls_->async_handshake(asio::ssl::stream_base::server, kNoThrow);
    co_return !error;
  }

  awaitable<bool> readInto(beast::flat_buffer& buffer) {
    if (expired()) co_return false;
    const asio::mutable_buffer space = buffer.prepare(16'384);
    std::tuple<beast::error_code, size_t> read;
    if (tls_) {
      read = co_await tls_->async_read_some(space, kNoThrow);
    } else {
      read = co_await socket_.async_read_some(space, kNoThrow);
    }
    buffer.commit(std::get<1>(read));
    co_return !std::get<0>(read);
  }

  awaitable<bool> write(const std::string& bytes) {
    for (asio::const_buffer rest(bytes.data(), bytes.size()); rest.size() > 0;) {
      expireAfter(kWriteTime);
      std::tuple<beast::error_code, size_t> written;
      if (tls_) {
        written = co_await tls_->async_write_some(rest, kNoThrow);
      } else {
        written = co_await socket_.async_write_some(rest, kNoThrow);
      }
      if (std::get<0>(written)) co_return false;
      rest += std::get<1>(written);
    }
    co_return true;
  }

  /// Closing with unread input would reset the connection, and the client would never see our
  /// reply.
  awaitable<void> linger() {
    beast::error_code ignored;
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
    expireAfter(milliseconds(2000));
    beast::flat_buffer unread;
    for (bool open = true; open; unread.clear()) open = co_await readInto(unread);
  }

  bool hungUp() {
    pollfd wait{socket_.native_handle(), POLLRDHUP, 0};
    return poll(&wait, 1, 0) > 0;
  }

 private:
  struct Deadline {
    uint64_t turn = 0;
    bool expired = false;
  };
  tcp::socket socket_;
  std::shared_ptr<asio::ssl::context> context_;
  std::unique_ptr<asio::ssl::stream<tcp::socket&>> tls_;
  asio::steady_timer timer_;
  std::shared_ptr<Deadline> deadline_ = std::make_shared<Deadline>();
};

using Parser = beast::http::request_parser<beast::http::string_body>;

std::string headOf(const Response& response, bool keepAlive, bool chunked) {
  std::string head = "HTTP/1.1 " + std::to_string(response.status) + " " +
                     std::string(obsolete_reason(beast::http::int_to_status(response.status))) +
                     "\r\n";
  if (!response.type.empty()) head += "Content-Type: " + response.type + "\r\n";
  for (const auto& [name, value] : response.headers) {
    head.append(name).append(": ").append(value).append("\r\n");
  }
  if (chunked) head += "Transfer-Encoding: chunked\r\n";
  if (!response.more) head += "Content-Length: " + std::to_string(response.body.size()) + "\r\n";
  return head + (keepAlive ? "" : "Connection: close\r\n") +
         "X-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\n\r\n";
}

std::string chunkOf(const std::string& piece) {
  std::array<char, 16> size{};
  return std::string(size.data(), std::to_chars(size.begin(), size.end(), piece.size(), 16).ptr) +
         "\r\n" + piece + "\r\n";
}

std::optional<Request> requestOf(Parser::value_type message) {
  Request request{.method = std::string(message.method_string()),
                  .target = std::string(message.target()),
                  .body = std::move(message.body())};
  // Browsers and curl send the brackets of a glob as they are.
  const std::string escaped = replaceAll(replaceAll(request.target, "[", "%5B"), "]", "%5D");
  const auto url = boost::urls::parse_origin_form(escaped);
  if (!url) return std::nullopt;
  for (const auto& segment : url->segments()) request.path.push_back(segment);
  for (const auto& parameter : url->params()) request.query[parameter.key] = parameter.value;
  for (const auto& header : message) {
    request.headers[lowercase(header.name_string())] = header.value();
  }
  return request;
}

Response refusalFor(beast::error_code error, const HttpLimits& limits) {
  if (error == beast::http::error::body_limit) {
    return problem(413, "the body is larger than " + std::to_string(limits.bodyBytes) + " bytes");
  }
  if (error == beast::http::error::header_limit) {
    return problem(400, "the headers are larger than " + std::to_string(kHeaderBytes) + " bytes");
  }
  if (error == beast::http::error::partial_message) {
    return problem(400, "the request did not arrive within " + describeDuration(limits.headerMs));
  }
  return problem(400, "malformed HTTP: " + error.message());
}

/// Fails with `end_of_stream` when the client left or stayed silent between requests.
awaitable<beast::error_code> readRequest(Connection& connection, beast::flat_buffer& buffer,
                                         Parser& parser, HttpLimits limits) {
  using beast::http::error;
  connection.expireAfter(milliseconds(limits.headerMs));
  parser.body_limit(limits.bodyBytes);
  parser.header_limit(kHeaderBytes);
  for (bool invited = false; !parser.is_done();) {
    beast::error_code failure;
    if (buffer.size() == 0) failure = error::need_more;
    if (!failure) buffer.consume(parser.put(buffer.data(), failure));
    if (failure && failure != error::need_more) co_return failure;
    if (buffer.size() > size_t{4} * kHeaderBytes) co_return error::header_limit;
    if (parser.is_header_done() && !parser.is_done() && !std::exchange(invited, true)) {
      const std::string invitation =
          beast::iequals(parser.get()[beast::http::field::expect], "100-continue")
              ? "HTTP/1.1 100 Continue\r\n\r\n"
              : "";
      co_await connection.write(invitation);
      connection.expireAfter(milliseconds(limits.headerMs));
    }
    if (!failure) continue;
    const bool received = co_await connection.readInto(buffer);
    if (!received) {
      co_return connection.expired() && parser.got_some() ? error::partial_message
                                                          : error::end_of_stream;
    }
  }
  co_return beast::error_code{};
}

/// Runs `work` on another thread. False when it threw.
awaitable<bool> offload(asio::thread_pool& pool, const std::function<void()>& work) {
  bool ok = true;
  const auto start = [&](auto resume) {
    asio::post(pool, [&, resume = std::move(resume)]() mutable {
      try {
        work();
      } catch (const std::exception&) {
        ok = false;
      }
      asio::post(std::move(resume));
    });
  };
  auto pending =
      asio::async_initiate<const asio::use_awaitable_t<>&, void()>(start, asio::use_awaitable);
  co_await std::move(pending);
  co_return ok;
}

}  // namespace

std::optional<Parameters> parseForm(const std::string& body) {
  const std::string spaced = replaceAll(body, "+", "%20");
  const auto parsed = boost::urls::parse_query(spaced);
  if (!parsed) return std::nullopt;
  Parameters form;
  for (const auto& parameter : *parsed) form[parameter.key.decode()] = parameter.value.decode();
  return form;
}

class Server::Loop {
 public:
  Loop(const ApiSettings& settings, Application application)
      : application_(std::move(application)) {
    loadCertificate(settings);
    try {
      acceptor_ = tcp::acceptor(
          io_, {asio::ip::make_address(settings.address), static_cast<uint16_t>(settings.port)});
    } catch (const boost::system::system_error& error) {
      throw InputError("cannot listen on " + settings.address + ":" +
                       std::to_string(settings.port) + ": " + error.code().message());
    }
    port_ = acceptor_.local_endpoint().port();
  }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  ~Loop() {
    io_.stop();
    if (thread_.joinable()) thread_.join();
    for (auto* pool : {&quick_, &slow_}) {
      pool->stop();
      pool->join();
    }
  }

  void start() {
    asio::co_spawn(io_, accept(), asio::detached);
    thread_ = std::thread([this] { io_.run(); });
  }

  [[nodiscard]] int port() const { return port_; }

  void loadCertificate(const ApiSettings& settings) {
    if (settings.keyFile.empty()) return;
    auto context = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
    SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
    beast::error_code error;
    context->use_certificate_chain_file(settings.certificateFile, error);
    if (error) {
      throw InputError("tls: cannot use the certificate " + settings.certificateFile + ": " +
                       error.message());
    }
    context->use_private_key_file(settings.keyFile, asio::ssl::context::pem, error);
    if (error || SSL_CTX_check_private_key(context->native_handle()) != 1) {
      throw InputError("tls: cannot use the key " + settings.keyFile + " with that certificate");
    }
    const std::scoped_lock lock(mutex_);
    tls_ = std::move(context);
  }

 private:
  awaitable<void> accept() {
    asio::steady_timer pause(io_);
    while (true) {
      tcp::socket socket(io_);
      const auto [error] = co_await acceptor_.async_accept(socket, kNoThrow);
      if (!error) {
        asio::co_spawn(io_, serve(std::move(socket)),
                       [this](const std::exception_ptr&) { --connections_; });
        continue;
      }
      // Out of descriptors: trying again at once would only spin.
      pause.expires_after(milliseconds(50));
      co_await pause.async_wait(kNoThrow);
    }
  }

  std::shared_ptr<asio::ssl::context> certificate() {
    const std::scoped_lock lock(mutex_);
    return tls_;
  }

  awaitable<void> serve(tcp::socket socket) {
    HttpLimits limits = application_.limits();
    const bool crowded = ++connections_ > limits.connections;
    const std::string peer = socket.remote_endpoint().address().to_string();
    socket.set_option(tcp::no_delay(true));
    Connection connection(std::move(socket), certificate());
    connection.expireAfter(milliseconds(crowded ? 1000 : limits.headerMs));
    beast::flat_buffer buffer;
    std::optional<Response> refusal;
    if (crowded) {
      refusal =
          problem(429, "more than " + std::to_string(limits.connections) + " connections are open");
    }
    for (bool open = co_await connection.handshake(); open && !refusal;
         limits = application_.limits()) {
      Parser parser;
      const beast::error_code error = co_await readRequest(connection, buffer, parser, limits);
      if (error == beast::http::error::end_of_stream) co_return;
      const bool keepAlive = !error && parser.get().keep_alive() && parser.get().version() == 11;
      std::optional<Request> request = error ? std::nullopt : requestOf(parser.release());
      if (request) {
        request->peer = peer;
        open = co_await answer(connection, *request, keepAlive);
      } else {
        refusal = error ? refusalFor(error, limits)
                        : problem(400, "the request's target is not a valid URL path");
      }
    }
    if (!refusal) co_return;
    const std::string reply = headOf(*refusal, false, false) + refusal->body;
    co_await connection.write(reply);
    co_await connection.linger();
  }

  /// True when the connection may take another request.
  awaitable<bool> answer(Connection& connection, Request& request, bool keepAlive) {
    const bool headOnly = request.method == "HEAD";
    if (headOnly) request.method = "GET";
    Response response;
    const std::function<void()> handle = [&] { response = application_.answer(request); };
    asio::thread_pool& handlers = application_.isSlow(request) ? slow_ : quick_;
    const bool handled = co_await offload(handlers, handle);
    if (!handled) response = problem(500, "the request could not be answered");
    const bool chunked = response.more && !response.headers.contains("Content-Length");
    std::string bytes = headOf(response, keepAlive, chunked) + (headOnly ? "" : response.body);
    bool open = co_await connection.write(bytes);
    std::optional<std::string> piece;
    const std::function<void()> pull = [&] { piece = response.more(); };
    asio::thread_pool& pullers = response.slow ? slow_ : quick_;
    asio::steady_timer pause(io_);
    while (open && response.more && !headOnly) {
      // Closing without the last chunk tells the client that the body is cut short.
      open = co_await offload(pullers, pull);
      if (open && piece && piece->empty()) {
        pause.expires_after(kStreamPause);
        co_await pause.async_wait(kNoThrow);
        open = !connection.hungUp();
      } else if (open) {
        bytes = chunked ? chunkOf(piece.value_or("")) : piece.value_or("");
        open = co_await connection.write(bytes);
        if (!piece) break;
      }
    }
    co_return open&& keepAlive;
  }

  Application application_;
  std::mutex mutex_;
  std::shared_ptr<asio::ssl::context> tls_;
  int64_t connections_ = 0;
  int port_ = 0;
  asio::io_context io_{1};
  tcp::acceptor acceptor_{io_};
  asio::thread_pool quick_{4};
  asio::thread_pool slow_{24};
  std::thread thread_;
};

Server::Server(const ApiSettings& settings, Application application)
    : loop_(std::make_unique<Loop>(settings, std::move(application))) {}
Server::~Server() = default;
void Server::start() { loop_->start(); }
int Server::port() const { return loop_->port(); }
void Server::loadCertificate(const ApiSettings& settings) { loop_->loadCertificate(settings); }

}  // namespace sweepd::http
