#pragma once

#include <functional>
#include <stdexcept>

#include "api/http/client.hpp"
#include "daemon/cli/common/options.hpp"

namespace sweepd::cli {

/// The daemon cannot be reached, or cannot answer just now.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Speaks to the daemon. A refusal is thrown with its detail, after `--json` has printed it.
class Client {
 public:
  explicit Client(const CommonOptions& options);

  [[nodiscard]] std::string getText(const std::string& path) const {
    return exchange("GET", path, "");
  }
  [[nodiscard]] Json get(const std::string& path) const { return Json::parse(getText(path)); }
  [[nodiscard]] Json post(const std::string& path, const Json& body = Json::object()) const {
    return Json::parse(exchange("POST", path, dump(body)));
  }
  [[nodiscard]] Json remove(const std::string& path) const {
    return Json::parse(exchange("DELETE", path, ""));
  }
  /// The items of every page. `filter` is a query, such as `state=failed`.
  [[nodiscard]] Json getAll(const std::string& path, const std::string& filter = "") const;
  void stream(const std::string& path, const std::function<void(std::string_view)>& sink) const;

 private:
  [[nodiscard]] std::string exchange(const std::string& method, const std::string& path,
                                     const std::string& body) const;
  void throwUnlessOk(const http::Reply& reply) const;

  std::string url_;
  std::string token_;
  bool printsJson_;
  TypedCommand command_;
};

}  // namespace sweepd::cli
