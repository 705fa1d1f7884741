#pragma once

#include "recipes/base/text.hpp"

namespace sweepd {

struct GitHubSettings {
  std::string repository;  ///< OWNER/NAME; empty when GitHub is not configured
  std::string apiUrl;
  std::string token;
  std::string webhookSecret;
  std::string remote;
  Strings associations;
  std::string login;  ///< sweepd's own account
  int64_t commentIntervalMs = 0;
};

struct SlackSettings {
  std::string signingSecret;  ///< empty when Slack is not configured
  std::string botToken;
  std::string apiUrl;
  Strings users;
};

struct WebhookSettings {
  std::string url;
  std::string secret;
  Strings events;
};

struct HttpLimits {
  int64_t bodyBytes = 0;
  int64_t headerMs = 0;
  int64_t connections = 0;
  int64_t requestsPerSecond = 0;  ///< for each token, and for each address that has none
};

/// The part of the configuration that the API reads.
struct ApiSettings {
  std::string address;
  int port = 0;
  std::string certificateFile;
  std::string keyFile;
  std::string publicUrl;
  std::string baseBranch;
  HttpLimits limits;
  GitHubSettings github;
  SlackSettings slack;
  std::vector<WebhookSettings> webhooks;
};

}  // namespace sweepd
