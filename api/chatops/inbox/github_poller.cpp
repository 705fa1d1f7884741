#include "api/chatops/inbox/github_poller.hpp"

#include <algorithm>
#include <ctime>
#include <set>

#include "api/chatops/conversation/command.hpp"
#include "api/chatops/github/messages.hpp"
#include "api/chatops/github/payloads.hpp"
#include "api/chatops/outbox/backoff.hpp"
#include "recipes/base/format.hpp"
#include "recipes/changelog/labels.hpp"
#include "recipes/hash/sha256.hpp"
#include "store/queries/chat.hpp"

namespace sweepd {
namespace {

constexpr int kNotModified = 304;
constexpr int kMostPages = 100;

/// How far polls have come. Times are GitHub's, which sort as text.
struct PollCursor {
  std::string startedAt;
  std::string pulls;
  std::string comments;
  int64_t event = 0;

  bool operator==(const PollCursor&) const = default;
  static void fields(auto& self, auto&& field) {
    field("started_at", self.startedAt);
    field("pulls", self.pulls);
    field("comments", self.comments);
    field("event", self.event);
  }
};

std::string inGitHubTime(Time time) {
  constexpr size_t kUpToSeconds = 19;
  return describeTime(time).substr(0, kUpToSeconds) + "Z";
}

/// `since` leaves out its own second, so the poll before is overlapped.
std::string secondBefore(const std::string& time) {
  std::tm parts{};
  strptime(time.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  return inGitHubTime(Time(std::chrono::seconds(timegm(&parts) - 1)));
}

bool changesOpenPull(const Delivery& delivery) {
  return textOf(field(delivery.payload, "pull_request"), "state") == "open";
}

/// One poll. Its deliveries, its cursor and its ETags count together or not at all.
class PollRound {
 public:
  PollRound(Context& context, const GitHubSettings& settings, const http::Parameters& etags)
      : context_(context), settings_(settings), earlierEtags_(etags) {}

  /// Gives the new ETags.
  http::Parameters run() {
    const Json stored = context_.readers.read(
        [&](Database& db) { return store::pollCursor(db, settings_.repository); });
    const std::string now = inGitHubTime(context_.now());
    const PollCursor before =
        stored.is_null() ? PollCursor{now, now, now} : stored.get<PollCursor>();
    cursor_ = before;
    if (settings_.takesCommands) {
      pollComments();
    } else {
      cursor_.comments = now;
    }
    pollPulls();
    pollLabels();
    // A command may cancel what a label started, and may ask to reuse a sweep before a merge.
    std::ranges::stable_partition(deliveries_, changesOpenPull);
    if (stored.is_null() || cursor_ != before || !deliveries_.empty()) {
      context_.chat.change([&](ChatChanges& changes) {
        for (const auto& delivery : deliveries_)
          changes.addDelivery(delivery.guid, delivery.kind, delivery.payload);
        changes.savePollCursor(settings_.repository, cursor_);
      });
    }
    return etags_;
  }

 private:
  /// The items of each page, up to the first that `isOld`. Empty when nothing has changed.
  std::vector<Json> list(const std::string& path, const std::function<bool(const Json&)>& isOld) {
    std::vector<Json> items;
    const auto etag = unlessEmpty(http::valueOf(earlierEtags_, path));
    for (int page = 1; page <= kMostPages; ++page) {
      const http::Reply reply = context_.github.send(
          settings_, {.path = fmt::format("{}per_page=100&page={}", path, page),
                      .etag = page == 1 ? etag : std::nullopt});
      if (reply.status == kNotModified) etags_[path] = etag.value_or("");
      if (reply.status == kNotModified) break;
      if (!reply.ok()) giveUp(reply);
      if (page == 1) etags_[path] = http::valueOf(reply.headers, "etag");
      for (const auto& item : reply.json()) {
        if (isOld(item)) return items;
        items.push_back(item);
      }
      if (!mentions(http::valueOf(reply.headers, "link"), R"(rel="next")")) break;
    }
    return items;
  }

  [[noreturn]] void giveUp(const http::Reply& reply) {
    if (const auto pause = requestedPause(reply, 0, context_.now())) {
      context_.chat.change(
          [&](ChatChanges& changes) { changes.keepQuiet(github::kTarget, *pause); });
    }
    throw std::runtime_error(reply.describe());
  }

  void add(DeliveryKind kind, const Json& payload) {
    deliveries_.push_back(
        {.guid = "polled " + sha256(dump(payload)), .kind = kind, .payload = payload});
  }

  void pollComments() {
    const std::string path =
        "/issues/comments?sort=updated&direction=asc&since=" + secondBefore(cursor_.comments) + "&";
    for (const auto& comment : list(path, [](const Json& /*any*/) { return false; })) {
      cursor_.comments = std::max(cursor_.comments, textOf(comment, "updated_at"));
      const int64_t id = integerOf(comment, "id");
      const bool wasSeen = context_.readers.read(
          [&](Database& db) { return store::seenCommand(db, id).has_value(); });
      // An edit of a comment from before the first poll must not repeat its old command.
      const bool holdsNewCommand = textOf(comment, "created_at") >= cursor_.startedAt &&
                                   parseCommand(textOf(comment, "body"), settings_.commandPrefix);
      if (!mentions(textOf(comment, "html_url"), "/pull/") || !(wasSeen || holdsNewCommand))
        continue;
      const std::string issueUrl = textOf(comment, "issue_url");
      const Json issue{{"number", leadingInteger(issueUrl.substr(issueUrl.rfind('/') + 1))},
                       {"pull_request", Json::object()}};
      add(DeliveryKind::IssueComment,
          {{"action", github::kPolledAction}, {"issue", issue}, {"comment", comment}});
    }
  }

  void pollPulls() {
    const std::string since = cursor_.pulls;
    auto pulls = list("/pulls?state=all&sort=updated&direction=desc&",
                      [&](const Json& pull) { return textOf(pull, "updated_at") < since; });
    std::ranges::reverse(pulls);
    for (const auto& pull : pulls) {
      cursor_.pulls = std::max(cursor_.pulls, textOf(pull, "updated_at"));
      // A comment on one that was closed before the first poll is no closing.
      const std::string closedAt = textOf(pull, "closed_at");
      if (closedAt.empty() || closedAt >= cursor_.startedAt)
        add(DeliveryKind::PullRequest, {{"action", github::kPolledAction}, {"pull_request", pull}});
    }
  }

  /// A label that went and came back between two polls shows nowhere else.
  void pollLabels() {
    const int64_t last = cursor_.event;
    auto events = list("/issues/events?", [&](const Json& event) {
      return integerOf(event, "id") <= last || textOf(event, "created_at") < cursor_.startedAt;
    });
    std::ranges::reverse(events);
    std::set<std::pair<int64_t, std::string>> removed;
    for (const auto& event : events) {
      cursor_.event = std::max(cursor_.event, integerOf(event, "id"));
      const Json& issue = field(event, "issue");
      const std::pair label{integerOf(issue, "number"),
                            github::sweepLabelIn(field(event, "label"), settings_).value_or("")};
      if (!isSweepLabel(label.second) || field(issue, "pull_request").is_null()) continue;
      if (textOf(event, "event") == "unlabeled") removed.insert(label);
      if (textOf(event, "event") != "labeled" || removed.erase(label) == 0) continue;
      const http::Reply pull =
          context_.github.send(settings_, {.path = fmt::format("/pulls/{}", label.first)});
      if (!pull.ok()) giveUp(pull);
      add(DeliveryKind::PullRequest, {{"action", github::kRelabeledAction},
                                      {"event", field(event, "id")},
                                      {"sender", field(event, "actor")},
                                      {"pull_request", pull.json()}});
    }
  }

  Context& context_;
  const GitHubSettings& settings_;
  const http::Parameters& earlierEtags_;
  PollCursor cursor_;
  std::vector<Delivery> deliveries_;
  http::Parameters etags_;
};

}  // namespace

void GitHubPoller::pollIfDue() {
  const auto settings = context_.settings();
  const Time now = context_.now();
  if (!settings->github || !settings->github->pollInterval || now < nextPollAt_) return;
  const GitHubSettings& github = *settings->github;
  // It shares the outbox's pause for a rate limit, but not the one between writes.
  const Time quietUntil =
      context_.readers.read([](Database& db) { return store::quietUntil(db, github::kTarget); });
  if (quietUntil > now + github.writeInterval) return;
  nextPollAt_ = now + github.pollInterval.value_or(0s);
  try {
    etags_ = PollRound(context_, github, etags_).run();
    lastError_.clear();
  } catch (const std::runtime_error& error) {
    if (lastError_ != error.what() && !context_.isStopping())
      context_.log.warning(std::string("GitHub cannot be polled: ") + error.what());
    lastError_ = error.what();
  }
}

}  // namespace sweepd
