#include "daemon/config/chat_sections.hpp"

#include "api/http/signing.hpp"
#include "daemon/config/secrets_and_urls.hpp"
#include "daemon/config/user_files.hpp"

namespace sweepd {
namespace {

constexpr Duration kUsualPollInterval = 30s;

GitHubApp readApp(Fields fields, Config& config) {
  fields.require({"id", "key-file"});
  const auto id = fields.get("id");
  GitHubApp app{id ? id->text : ""};
  try {
    if (fields.has("key-file")) {
      app.privateKey = readUserFile(readSecretPath(fields, "key-file", config));
      signWithRsa(app.privateKey, "");
    }
  } catch (const std::runtime_error& error) {
    fields.error("key-file", error.what());
  }
  fields.rejectUnknown();
  return app;
}

bool readWhetherForksRun(Fields& fields, const Config& config) {
  if (fields.choice("forks", {"approved", "other-user"}, "approved") == "approved") return true;
  return std::ranges::all_of(config.clusters,
                             [](const Cluster& cluster) { return cluster.ssh.has_value(); });
}

GitHubSettings readGitHub(Fields fields, Config& config) {
  fields.require({"repository"});
  GitHubSettings github;
  github.repository = fields.text("repository");
  if (fields.has("repository") && split(github.repository, '/').size() != 2)
    fields.error("repository", "write OWNER/NAME");
  github.apiUrl = readBaseUrl(fields, "api-url", "https://api.github.com");
  github.remote = fields.text("remote", "origin");

  if (fields.has("app") == fields.has("token-file"))
    fields.error("", "give either `token-file` or `app`");
  github.token = readSecretAt(fields, "token-file", config).value_or("");
  if (fields.has("app")) github.app = readApp(fields.child("app"), config);
  github.login = fields.text("login");

  github.webhookSecret = readSecretAt(fields, "webhook-secret-file", config);
  github.pollInterval = fields.duration("poll-interval");
  if (!github.webhookSecret && !github.pollInterval) github.pollInterval = kUsualPollInterval;
  github.commentInterval = fields.durationOrZero("comment-interval", github.commentInterval);
  github.writeInterval = fields.durationOrZero("write-interval", github.writeInterval);

  if (fields.has("associations")) github.associations = fields.texts("associations");
  github.labelPrefix = fields.text("label-prefix");
  github.commandPrefix = fields.text("command-prefix");
  if (!github.commandPrefix.empty() && !isPlainName(github.commandPrefix))
    fields.error("command-prefix", "takes letters, digits, `-`, `_` and `.`");
  github.takesCommands = fields.flag("commands", true);
  if (fields.has("sweep-drafts")) github.sweepsDrafts = fields.flag("sweep-drafts");
  github.runsForks = readWhetherForksRun(fields, config);
  fields.rejectUnknown();
  return github;
}

SlackSettings readSlack(Fields fields, Config& config) {
  fields.require({"users"});
  if (!fields.has("signing-secret-file") && !fields.has("app-token-file")) {
    fields.error(
        "",
        "give `app-token-file` for Socket Mode, or `signing-secret-file` for requests from Slack");
  }
  SlackSettings slack;
  slack.signingSecret = readSecretAt(fields, "signing-secret-file", config);
  slack.appToken = readSecretAt(fields, "app-token-file", config);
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

void readChatSettings(Fields& top, Config& config) {
  ApiSettings& api = config.api;
  if (top.has("github")) api.github = readGitHub(top.child("github"), config);
  if (top.has("slack")) api.slack = readSlack(top.child("slack"), config);
  for (const auto& node : top.list("webhooks"))
    api.webhooks.push_back(readWebhook(top.nested(node, "webhooks"), config));
}

}  // namespace sweepd
