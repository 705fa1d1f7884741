#pragma once

#include <optional>
#include <string>
#include <vector>

#include "recipes/base/names.hpp"
#include "recipes/base/text.hpp"
#include "recipes/base/time.hpp"

namespace sweepd {

struct GitHubApp {
  std::string id;
  std::string privateKey;  ///< PEM
};

struct GitHubSettings {
  std::string repository;  ///< OWNER/NAME
  std::string apiUrl;
  std::string token;  ///< unless it has an `app`
  std::optional<GitHubApp> app;
  std::optional<std::string> webhookSecret;
  std::optional<Duration> pollInterval;
  std::string remote;
  /// Where given, a commenter needs one of these beside the permission to write.
  std::optional<Strings> associations;
  std::string login;  ///< sweepd's own account
  Duration commentInterval = 30s;
  Duration writeInterval = 1s;
  std::string labelPrefix;
  std::string commandPrefix;
  bool takesCommands = true;
  std::optional<bool> sweepsDrafts;  ///< by default as InferenceX does at that commit
  bool runsForks = true;
};

struct SlackSettings {
  std::optional<std::string> signingSecret;
  std::optional<std::string> appToken;  ///< for Socket Mode
  std::optional<std::string> botToken;
  std::string apiUrl;
  Strings users;
};

enum class WebhookEvent { Ended, Published };

constexpr auto namesOf(WebhookEvent /*tag*/) {
  return std::to_array<Named<WebhookEvent>>(
      {{WebhookEvent::Ended, "ended"}, {WebhookEvent::Published, "published"}});
}

struct WebhookSettings {
  std::string url;
  std::optional<std::string> secret;
  std::vector<WebhookEvent> events;
};

struct HttpLimits {
  int64_t bodyBytes = int64_t{1} << 20U;
  Duration headerTime = 10s;
  int64_t connections = 512;
  int64_t requestsPerSecond = 50'000;  ///< for each token, and for each address that has none
};

struct TlsFiles {
  std::string certificate;
  std::string key;
};

/// The part of the configuration that the API reads.
struct ApiSettings {
  std::string address;
  int port = 0;
  std::optional<TlsFiles> tls;
  std::optional<std::string> publicUrl;
  std::string baseBranch;
  HttpLimits limits;
  std::optional<GitHubSettings> github;
  std::optional<SlackSettings> slack;
  std::vector<WebhookSettings> webhooks;
};

}  // namespace sweepd
