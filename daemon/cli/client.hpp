#pragma once

#include "api/http/client.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/config.hpp"

namespace sweepd::cli {

/// The file that `--config` names, else the first default that exists; empty when there is none.
std::string configFile(const Arguments& arguments);
/// Throws InputError with every problem, and prints the warnings.
Config validConfig(const Arguments& arguments);

/// The daemon cannot be reached, or cannot answer just now.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Speaks to the daemon. A refusal is thrown with its detail, after `--json` has printed it.
class Client {
 public:
  explicit Client(const Arguments& arguments);

  [[nodiscard]] Json get(const std::string& path) const {
    return Json::parse(text("GET", path, {}));
  }
  [[nodiscard]] Json post(const std::string& path, const Json& body = Json::object()) const {
    return Json::parse(text("POST", path, body));
  }
  [[nodiscard]] Json remove(const std::string& path) const {
    return Json::parse(text("DELETE", path, {}));
  }
  /// The items of every page. `path` has its `?` already.
  [[nodiscard]] Json all(const std::string& path) const;
  [[nodiscard]] std::string text(const std::string& method, const std::string& path,
                                 const Json& body) const;
  void stream(const std::string& path, const std::function<void(std::string_view)>& sink) const;

 private:
  [[nodiscard]] std::string bodyOf(const http::Reply& reply) const;

  std::string url_;
  std::string token_;
  bool json_;
};

/// Shows a progress line until the sweep ends, and gives it. With `patient`, it waits out a restart
/// of the daemon.
Json awaitSweep(const Client& client, int64_t id, bool patient);
void printSweep(const Client& client, const Json& sweep, bool withPoints);
void printResults(const Client& client, int64_t id, const std::string& kind);
void printPlanned(const Json& points);

}  // namespace sweepd::cli
