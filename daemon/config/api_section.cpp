#include <arpa/inet.h>

#include "daemon/config/sections.hpp"
#include "daemon/config/user_files.hpp"

namespace sweepd {
namespace {

std::string readSecretPath(Fields& fields, std::string_view key, Config& config) {
  return config.secretFiles.emplace_back(config.resolve(fields.text(key)));
}

std::optional<std::string> readSecretAt(Fields& fields, std::string_view key, Config& config) {
  if (!fields.has(key)) return std::nullopt;
  try {
    return readSecret(readSecretPath(fields, key, config));
  } catch (const InputError& error) {
    fields.error(key, error.what());
    return std::nullopt;
  }
}

std::string readUrl(Fields& fields, std::string_view key, const std::string& fallback = "") {
  std::string url = fields.text(key, fallback);
  const bool isHttp = url.starts_with("https://") || url.starts_with("http://");
  if (!url.empty() && !isHttp) fields.error(key, "must start with https:// or http://");
  return url;
}

/// One to which paths are appended.
std::string readBaseUrl(Fields& fields, std::string_view key, const std::string& fallback = "") {
  std::string url = readUrl(fields, key, fallback);
  if (url.ends_with('/')) url.pop_back();
  return url;
}

bool isNumericAddress(const std::string& address) {
  in6_addr parsed{};
  return inet_pton(AF_INET, address.c_str(), &parsed) == 1 ||
         inet_pton(AF_INET6, address.c_str(), &parsed) == 1;
}

void readListen(Fields& top, ApiSettings& api) {
  const std::string listen = top.text("listen", "127.0.0.1:8470");
  const size_t colon = listen.rfind(':');
  api.address = replaceAll(listen.substr(0, colon), "localhost", "127.0.0.1");
  std::erase(api.address, '[');
  std::erase(api.address, ']');

  const auto port =
      colon == std::string::npos ? std::nullopt : parseInteger(listen.substr(colon + 1));
  if (!isNumericAddress(api.address) || !port || *port < 0 || *port > UINT16_MAX) {
    top.error("listen", "write an address and a port, such as 127.0.0.1:8470");
    return;
  }
  api.port = static_cast<int>(*port);
}

TlsFiles readTls(Fields fields, Config& config) {
  fields.require({"certificate", "key"});
  TlsFiles tls{.certificate = config.resolve(fields.text("certificate")),
               .key = readSecretPath(fields, "key", config)};
  fields.rejectUnknown();
  return tls;
}

void refuseExposedTokens(Fields& top, const ApiSettings& api) {
  const bool isAllowed = top.flag("allow-plain-http");
  const bool isLoopback = api.address.starts_with("127.") || api.address == "::1";
  if (isAllowed || isLoopback || api.tls || !isNumericAddress(api.address)) return;
  top.error("listen",
            "beyond loopback, tokens would cross the network in the clear; set `tls`, or "
            "`allow-plain-http: true` behind a proxy");
}

HttpLimits readLimits(Fields fields) {
  HttpLimits limits;
  limits.bodyBytes = fields.size("body-size", limits.bodyBytes);
  limits.headerTime = fields.duration("header-time", limits.headerTime);
  limits.connections = fields.integer("connections", limits.connections);
  limits.requestsPerSecond = fields.integer("requests-per-second", limits.requestsPerSecond);
  fields.rejectUnknown();
  return limits;
}

GitHubSettings readGitHub(Fields fields, Config& config) {
  fields.require({"repository", "token-file", "webhook-secret-file"});
  GitHubSettings github;
  github.repository = fields.text("repository");
  github.apiUrl = readBaseUrl(fields, "api-url", "https://api.github.com");
  github.token = readSecretAt(fields, "token-file", config).value_or("");
  github.webhookSecret = readSecretAt(fields, "webhook-secret-file", config).value_or("");
  github.remote = fields.text("remote", "origin");
  github.associations = {"OWNER", "MEMBER", "COLLABORATOR"};
  if (fields.has("associations")) github.associations = fields.texts("associations");
  github.login = fields.text("login");
  github.commentInterval = fields.durationOrZero("comment-interval", github.commentInterval);
  if (fields.has("repository") && split(github.repository, '/').size() != 2) {
    fields.error("repository", "write OWNER/NAME");
  }
  fields.rejectUnknown();
  return github;
}

SlackSettings readSlack(Fields fields, Config& config) {
  fields.require({"signing-secret-file", "users"});
  SlackSettings slack;
  slack.signingSecret = readSecretAt(fields, "signing-secret-file", config).value_or("");
  slack.botToken = readSecretAt(fields, "token-file", config);
  slack.apiUrl = readBaseUrl(fields, "api-url", "https://slack.com/api");
  slack.users = fields.texts("users");
  fields.rejectUnknown();
  return slack;
}

std::vector<WebhookEvent> readWebhookEvents(Fields& fields) {
  if (!fields.has("events")) return allValues<WebhookEvent>();
  std::vector<WebhookEvent> events;
  for (const auto& name : fields.texts("events")) {
    if (const auto event = parseEnum<WebhookEvent>(name)) {
      events.push_back(*event);
    } else {
      fields.error("events",
                   "`" + name + "` is not one of " + join(allNames<WebhookEvent>(), ", "));
    }
  }
  return events;
}

WebhookSettings readWebhook(Fields fields, Config& config) {
  fields.require({"url"});
  WebhookSettings webhook;
  webhook.url = readUrl(fields, "url");
  webhook.secret = readSecretAt(fields, "secret-file", config);
  webhook.events = readWebhookEvents(fields);
  fields.rejectUnknown();
  return webhook;
}

}  // namespace

void readApiSettings(Fields& top, Config& config) {
  ApiSettings& api = config.api;
  readListen(top, api);
  if (top.has("tls")) api.tls = readTls(top.child("tls"), config);
  refuseExposedTokens(top, api);
  api.publicUrl = unlessEmpty(readBaseUrl(top, "public-url"));
  api.baseBranch = top.text("base-branch", "main");
  api.limits = readLimits(top.child("limits"));
  if (top.has("github")) api.github = readGitHub(top.child("github"), config);
  if (top.has("slack")) api.slack = readSlack(top.child("slack"), config);
  for (const auto& node : top.list("webhooks")) {
    api.webhooks.push_back(readWebhook(top.nested(node, "webhooks"), config));
  }
}

}  // namespace sweepd
