#pragma once

#include <mutex>

#include "api/commands/settings.hpp"
#include "api/http/client.hpp"

namespace sweepd::github {

struct Request {
  std::string method = "GET";
  std::string path;  ///< follows /repos/OWNER/NAME
  Json body;
  std::optional<std::string> etag;
};

/// An App as it is installed on the repository.
struct Installation {
  int64_t appId = 0;
  Json permissions;
  std::string token;
  Time renewAt;
};

/// Calls GitHub's API as sweepd. It keeps an App's token, and renews it. Any thread may use it.
class Client {
 public:
  Client(std::function<Time()> now, std::function<bool()> isAbandoned)
      : now_(std::move(now)), isAbandoned_(std::move(isAbandoned)) {}

  http::Reply send(const GitHubSettings& settings, const Request& request);

  /// Both throw std::runtime_error where GitHub gives the App no token.
  std::string token(const GitHubSettings& settings);
  Installation installation(const GitHubSettings& settings);

 private:
  [[nodiscard]] http::Reply call(const std::string& url, const std::string& bearer,
                                 const Request& request) const;
  [[nodiscard]] Installation install(const GitHubSettings& settings, const GitHubApp& app) const;

  std::function<Time()> now_;
  std::function<bool()> isAbandoned_;
  std::mutex mutex_;
  /// By all the settings that decide one, since a reload may change them.
  std::map<std::string, Installation> installations_;
};

/// Whether a git remote is on the host whose API the settings name, and so may get the token.
bool isOwnRemote(const GitHubSettings& settings, const std::string& url);

}  // namespace sweepd::github
