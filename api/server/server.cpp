#include "api/server/server.hpp"

#include <mutex>
#include <thread>
#include <utility>
// Boost 1.81's awaitable.hpp needs <utility> before it.
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "api/server/reading.hpp"
#include "api/server/writing.hpp"

namespace sweepd::http {
namespace {

constexpr Duration kStreamPause = 150ms;
constexpr Duration kAcceptPause = 50ms;
/// For the handshake of a connection that is about to be refused.
constexpr Duration kRefusalTime = 1s;
constexpr size_t kQuickThreads = 4;
constexpr size_t kSlowThreads = 24;
constexpr size_t kClusterFileThreads = 16;

/// Runs `work` on another thread. False when it threw.
awaitable<bool> offload(asio::thread_pool& pool, const std::function<void()>& work) {
  bool succeeded = true;
  const auto start = [&](auto resume) {
    asio::post(pool, [&, resume = std::move(resume)]() mutable {
      try {
        work();
      } catch (const std::exception&) {
        succeeded = false;
      }
      asio::post(std::move(resume));
    });
  };
  auto pending =
      asio::async_initiate<const asio::use_awaitable_t<>&, void()>(start, asio::use_awaitable);
  co_await std::move(pending);
  co_return succeeded;
}

awaitable<void> refuse(Connection& connection, const Refusal& refusal) {
  const Response response = problem(refusal);
  const std::string bytes = headOf(response, false) + response.body;
  co_await connection.write(bytes);
  co_await connection.linger();
}

}  // namespace

class Server::Loop {
 public:
  Loop(const ApiSettings& settings, Application application)
      : application_(std::move(application)) {
    try {
      acceptor_ = tcp::acceptor(
          io_, {asio::ip::make_address(settings.address), static_cast<uint16_t>(settings.port)});
    } catch (const boost::system::system_error& error) {
      throw InputError(fmt::format("cannot listen on {}:{}: {}", settings.address, settings.port,
                                   error.code().message()));
    }
    port_ = acceptor_.local_endpoint().port();
  }

  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  ~Loop() {
    io_.stop();
    if (thread_.joinable()) thread_.join();
    for (auto* pool : {&quick_, &slow_, &clusterFiles_, &events_}) {
      pool->stop();
      pool->join();
    }
  }

  void start() {
    asio::co_spawn(io_, accept(), asio::detached);
    thread_ = std::thread([this] { io_.run(); });
  }

  [[nodiscard]] int port() const { return port_; }

  void use(Certificate certificate) {
    const std::scoped_lock lock(mutex_);
    certificate_ = std::move(certificate);
  }

 private:
  Certificate certificate() {
    const std::scoped_lock lock(mutex_);
    return certificate_;
  }

  asio::thread_pool& threadsFor(Workload workload) {
    if (workload == Workload::Quick) return quick_;
    if (workload == Workload::Events) return events_;
    return workload == Workload::Slow ? slow_ : clusterFiles_;
  }

  awaitable<void> accept() {
    asio::steady_timer pause(io_);
    while (true) {
      tcp::socket socket(io_);
      const auto [error] = co_await acceptor_.async_accept(socket, kNoThrow);
      if (error) {
        // Out of descriptors: trying again at once would only spin.
        pause.expires_after(kAcceptPause);
        co_await pause.async_wait(kNoThrow);
        continue;
      }
      asio::co_spawn(io_, serve(std::move(socket)),
                     [this](const std::exception_ptr& /*error*/) { --connections_; });
    }
  }

  awaitable<void> serve(tcp::socket socket) {
    ++connections_;
    const HttpLimits limits = application_.limits();
    const bool isOneTooMany = connections_ > limits.connections;
    const std::string peer = socket.remote_endpoint().address().to_string();
    socket.set_option(tcp::no_delay(true));

    Connection connection(std::move(socket), certificate());
    connection.expireAfter(isOneTooMany ? kRefusalTime : limits.headerTime);
    bool isOpen = co_await connection.handshake();
    if (isOpen && isOneTooMany) {
      const Refusal refusal(Status::TooManyRequests,
                            fmt::format("more than {} connections are open", limits.connections));
      co_await refuse(connection, refusal);
      co_return;
    }
    while (isOpen) isOpen = co_await serveRequest(connection, peer);
  }

  /// True when the connection may take another.
  awaitable<bool> serveRequest(Connection& connection, const std::string& peer) {
    const HttpLimits limits = application_.limits();
    Incoming incoming = co_await readRequest(connection, limits);
    if (incoming.refusal) co_await refuse(connection, *incoming.refusal);
    if (!incoming.request) co_return false;

    Request& request = *incoming.request;
    request.peer = peer;
    const bool wantsHeadOnly = request.method == "HEAD";
    if (wantsHeadOnly) request.method = "GET";

    Response response;
    asio::thread_pool& threads = threadsFor(application_.workloadOf(request));
    const std::function<void()> answer = [&] { response = application_.answer(request); };
    const bool wasAnswered = co_await offload(threads, answer);
    if (!wasAnswered) {
      response = problem({Status::InternalError, "the request could not be answered"});
    }

    std::string bytes = headOf(response, incoming.keepsAlive);
    if (!wantsHeadOnly) bytes += response.body;
    bool isOpen = co_await connection.write(bytes);
    if (isOpen && response.stream && !wantsHeadOnly) {
      isOpen = co_await sendStream(connection, response, threads);
    }
    co_return (isOpen && incoming.keepsAlive);
  }

  awaitable<bool> sendStream(Connection& connection, const Response& response,
                             asio::thread_pool& threads) {
    std::optional<std::string> piece;
    const std::function<void()> pull = [&] { piece = response.stream(); };
    asio::steady_timer pause(io_);
    while (true) {
      const bool wasPulled = co_await offload(threads, pull);
      // Closing without the last chunk tells the client that the body is cut short.
      if (!wasPulled) co_return false;
      if (piece && piece->empty()) {
        pause.expires_after(kStreamPause);
        co_await pause.async_wait(kNoThrow);
        if (connection.hasHungUp()) co_return false;
        continue;
      }
      const bool isLast = !piece;
      const std::string bytes = streamBytesOf(response, std::exchange(piece, std::nullopt));
      const bool isOpen = co_await connection.write(bytes);
      if (!isOpen || isLast) co_return isOpen;
    }
  }

  Application application_;
  std::mutex mutex_;
  Certificate certificate_;
  int64_t connections_ = 0;
  int port_ = 0;
  asio::io_context io_{1};
  tcp::acceptor acceptor_{io_};
  asio::thread_pool quick_{kQuickThreads};
  asio::thread_pool slow_{kSlowThreads};
  asio::thread_pool clusterFiles_{kClusterFileThreads};
  asio::thread_pool events_{1};
  std::thread thread_;
};

Server::Server(const ApiSettings& settings, Application application)
    : loop_(std::make_unique<Loop>(settings, std::move(application))) {}

Server::~Server() = default;

void Server::use(Certificate certificate) { loop_->use(std::move(certificate)); }

void Server::start() { loop_->start(); }

int Server::port() const { return loop_->port(); }

}  // namespace sweepd::http
