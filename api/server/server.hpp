#pragma once

#include <functional>
#include <memory>

#include "api/commands/settings.hpp"
#include "api/http/message.hpp"

namespace boost::asio::ssl {
class context;
}  // namespace boost::asio::ssl

namespace sweepd::http {

struct Application {
  std::function<Response(const Request&)> answer;
  std::function<Workload(const Request&)> workloadOf;
  std::function<HttpLimits()> limits;
};

/// Null for plain HTTP.
using Certificate = std::shared_ptr<boost::asio::ssl::context>;

/// Throws InputError.
Certificate loadCertificate(const std::optional<TlsFiles>& files);

/// One event loop moves bytes. Handlers run on other threads, so nothing blocks it.
class Server {
 public:
  /// Binds at once. Throws InputError when it cannot.
  Server(const ApiSettings& settings, Application application);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// For the connections that come from now on.
  void use(Certificate certificate);
  void start();
  [[nodiscard]] int port() const;

 private:
  class Loop;

  std::unique_ptr<Loop> loop_;
};

}  // namespace sweepd::http
