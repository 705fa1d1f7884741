#include "daemon/config_sections.hpp"

#include <arpa/inet.h>

namespace sweepd {
namespace {

std::string secretOf(Fields& fields, std::string_view key, Config& config) {
  try {
    return fields.has(key)
               ? readSecret(config.secretFiles.emplace_back(resolvePath(config, fields.text(key))))
               : "";
  } catch (const InputError& error) {
    fields.error(key, error.what());
    return "";
  }
}

std::string urlOf(Fields& fields, std::string_view key, const std::string& fallback) {
  std::string url = fields.text(key, fallback);
  if (!url.empty() && !url.starts_with("https://") && !url.starts_with("http://")) {
    fields.error(key, "must start with https:// or http://");
  }
  if (url.ends_with('/') && key != "url") url.pop_back();
  return url;
}

void readListen(Fields& top, Config& config) {
  ApiSettings& api = config.api;
  const std::string listen = top.text("listen", "127.0.0.1:8470");
  const size_t colon = listen.rfind(':');
  api.address = replaceAll(replaceAll(replaceAll(listen.substr(0, colon), "[", ""), "]", ""),
                           "localhost", "127.0.0.1");
  const int64_t port =
      colon == std::string::npos ? -1 : parseInteger(listen.substr(colon + 1)).value_or(-1);
  in6_addr parsed{};
  const bool numeric = inet_pton(AF_INET, api.address.c_str(), &parsed) == 1 ||
                       inet_pton(AF_INET6, api.address.c_str(), &parsed) == 1;
  if (!numeric || port < 0 || port > 65535) {
    top.error("listen", "write an address and a port, such as 127.0.0.1:8470");
  }
  api.port = static_cast<int>(port);
  if (top.has("tls")) {
    Fields tls = top.child("tls");
    tls.require({"certificate", "key"});
    api.certificateFile = resolvePath(config, tls.text("certificate"));
    api.keyFile = config.secretFiles.emplace_back(resolvePath(config, tls.text("key")));
    tls.rejectUnknown();
  }
  const bool loopback = api.address.starts_with("127.") || api.address == "::1";
  if (!top.flag("allow-plain-http") && numeric && !loopback && !top.has("tls")) {
    top.error("listen",
              "beyond loopback, tokens would cross the network in the clear; set `tls`, or "
              "`allow-plain-http: true` "
              "behind a proxy");
  }
}

GitHubSettings readGitHub(Fields fields, Config& config) {
  fields.require({"repository", "token-file", "webhook-secret-file"});
  GitHubSettings github{fields.text("repository"),
                        urlOf(fields, "api-url", "https://api.github.com"),
                        secretOf(fields, "token-file", config),
                        secretOf(fields, "webhook-secret-file", config),
                        fields.text("remote", "origin"),
                        fields.has("associations") ? fields.texts("associations")
                                                   : Strings{"OWNER", "MEMBER", "COLLABORATOR"},
                        fields.text("login"),
                        fields.duration("comment-interval", 30'000, true)};
  if (fields.has("repository") && split(github.repository, '/').size() != 2) {
    fields.error("repository", "write OWNER/NAME");
  }
  fields.rejectUnknown();
  return github;
}

SlackSettings readSlack(Fields fields, Config& config) {
  fields.require({"signing-secret-file", "users"});
  SlackSettings slack{secretOf(fields, "signing-secret-file", config),
                      secretOf(fields, "token-file", config),
                      urlOf(fields, "api-url", "https://slack.com/api"), fields.texts("users")};
  fields.rejectUnknown();
  return slack;
}

WebhookSettings readWebhook(Fields fields, Config& config) {
  const Strings known{"ended", "published"};
  fields.require({"url"});
  WebhookSettings webhook{urlOf(fields, "url", ""), secretOf(fields, "secret-file", config),
                          fields.has("events") ? fields.texts("events") : known};
  for (const auto& event : webhook.events) {
    if (!contains(known, event)) {
      fields.error("events", "`" + event + "` is not one of " + join(known, ", "));
    }
  }
  fields.rejectUnknown();
  return webhook;
}

}  // namespace

void readApiSettings(Fields& top, Config& config) {
  ApiSettings& api = config.api;
  readListen(top, config);
  api.publicUrl = urlOf(top, "public-url", "");
  api.baseBranch = top.text("base-branch", "main");
  Fields limits = top.child("limits");
  api.limits = {limits.size("body-size", 1 << 20), limits.duration("header-time", 10'000),
                limits.integer("connections", 512), limits.integer("requests-per-second", 50'000)};
  limits.rejectUnknown();
  if (top.has("github")) api.github = readGitHub(top.child("github"), config);
  if (top.has("slack")) api.slack = readSlack(top.child("slack"), config);
  for (const auto& node : top.list("webhooks")) {
    api.webhooks.push_back(readWebhook(top.nested(node, "webhooks"), config));
  }
}

}  // namespace sweepd
