#include "api/chatops/github_events.hpp"

#include "api/chatops/conversation.hpp"
#include "api/chatops/github_api.hpp"
#include "api/chatops/report.hpp"
#include "recipes/changelog/labels.hpp"
#include "store/sweeps.hpp"

namespace sweepd::github {
namespace {

Strings sweepLabelsIn(const Json& labels) {
  Strings names = labels.is_array() ? labels.get<Strings>() : Strings{};
  std::erase_if(names, [](const auto& label) { return !isSweepLabel(label); });
  std::ranges::sort(names);
  return names;
}

Json labelsOf(const Json& described) {
  Json names = Json::array();
  for (const auto& label : field(described, "labels")) names.push_back(textOf(label, "name"));
  return names;
}

bool isCommit(const std::string& text) {
  return text.size() >= 40 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

class Handler {
 public:
  Handler(Context& context, const Delivery& delivery, std::function<bool()> stopping)
      : context_(context),
        stopping_(std::move(stopping)),
        settings_(context.commands.settings()),
        payload_(delivery.payload),
        action_(textOf(payload_, "action")),
        caller_{.name = "github:" + textOf(field(payload_, "sender"), "login"),
                .requestKey = "github " + delivery.guid} {}

  void onComment() {
    const Json& comment = field(payload_, "comment");
    const std::string author = textOf(field(comment, "user"), "login");
    const std::string text = textOf(comment, "body");
    const bool ours = author == settings_->github.login || text.starts_with(kMarker);
    if (ours || dig(payload_, {"issue", "pull_request"}).is_null() ||
        !contains(settings_->github.associations, textOf(comment, "author_association"))) {
      return;
    }
    const int64_t number = integerOf(field(payload_, "issue"), "number");
    const int64_t commentId = integerOf(comment, "id");
    auto command = action_ == "deleted" ? std::nullopt : parseCommand(text);
    if (action_ != "created") {
      // Mending a typo elsewhere in a comment must not repeat its command.
      const auto before = parseCommand(textOf(dig(payload_, {"changes", "body", "from"})));
      if (command && (before == command || textOf(field(payload_, "sender"), "login") != author)) {
        return;
      }
      withdrawReuse(number, commentId);
    }
    if (!command) return;
    caller_.name = "github:" + author;
    remember(askGitHub(number));
    fetch("");
    // The comment's own pull request and head, whatever it names.
    command->pr = number;
    command->ref.clear();
    ChatReply reply = obey(context_, *command, caller_);
    if (reply.ok && command->verb == "reuse") {
      update([&](PullRequest& pull) {
        pull.standingReuse = {{"comment", commentId},
                              {"head", pull.head},
                              {"body", reuseBody(*command, caller_.name)}};
      });
    }
    if (reply.ok && command->verb == "run") {
      update([](PullRequest& pull) { pull.standingReuse = nullptr; });
    }
    // The comment shows the sweep anyway.
    const bool shown = reply.ok &&
                       contains(Strings{"run", "status", "retry", "cancel"}, command->verb) &&
                       command->id == 0;
    say(shown ? "" : reply.text);
    context_.commands.write(
        [&](Database& db) { queueReaction(db, commentId, reply.ok ? "+1" : "-1"); });
    if (reply.ok && command->verb == "approve") sweepHead(true);
  }

  void onPullRequest() {
    const Json& described = field(payload_, "pull_request");
    const bool label = action_ == "labeled" || action_ == "unlabeled";
    if (!label && !contains(Strings{"opened", "reopened", "synchronize", "closed"}, action_)) {
      return;
    }
    const int64_t number = integerOf(described, "number", integerOf(payload_, "number"));
    remember(presentState(described, number), number);
    if (action_ == "closed" && !pull_.open) return close(described);
    if (label && !isSweepLabel(textOf(field(payload_, "label"), "name"))) return;
    if (action_ == "unlabeled" && !asksForSweep()) return cancelSweeps();
    sweepHead(!label);
  }

 private:
  Json askGitHub(int64_t number) {
    http::Call question = call(settings_->github, "GET", "/pulls/" + std::to_string(number));
    question.abandoned = stopping_;
    const http::Reply reply = http::send(question);
    if (!reply.ok()) {
      throw std::runtime_error(
          "GitHub does not give pull request " + std::to_string(number) + ": " +
          (reply.status > 0 ? "HTTP " + std::to_string(reply.status) : reply.error));
    }
    caller_.atHead = true;
    return Json::parse(reply.body);
  }

  /// Deliveries come in any order, and GitHub's times are whole seconds.
  Json presentState(const Json& described, int64_t number) {
    const auto known =
        context_.readers.read([&](Database& db) { return db.find<PullRequest>(number); })
            .value_or(PullRequest{});
    const std::string updatedAt = textOf(described, "updated_at");
    caller_.atHead = !known.head.empty() && updatedAt > known.updatedAt;
    if (known.head.empty() || caller_.atHead) return described;
    const bool alike = textOf(dig(described, {"head", "sha"})) == known.head &&
                       labelsOf(described) == known.labels;
    try {
      return updatedAt == known.updatedAt && alike ? described : askGitHub(number);
    } catch (const std::runtime_error&) {
      if (updatedAt < known.updatedAt || stopping_()) throw;
      return described;
    }
  }

  void update(const std::function<void(PullRequest&)>& change) {
    context_.commands.write([&](Database& db) {
      pull_ = db.find<PullRequest>(pull_.id).value_or(PullRequest{.id = pull_.id});
      change(pull_);
      db.save(pull_);
    });
  }

  void remember(const Json& described, int64_t number = 0) {
    pull_.id = integerOf(described, "number", number);
    const std::string head = textOf(dig(described, {"head", "sha"}));
    if (pull_.id <= 0 || !isCommit(head)) {
      throw InputError("the delivery names no pull request and commit");
    }
    update([&](PullRequest& pull) {
      if (std::exchange(pull.head, head) != head) pull.notice.clear();
      pull.base = textOf(dig(described, {"base", "ref"}));
      pull.fork = lowercase(textOf(dig(described, {"head", "repo", "full_name"}))) !=
                  lowercase(settings_->github.repository);
      pull.open = textOf(described, "state") != "closed";
      pull.updatedAt = textOf(described, "updated_at");
      pull.labels = labelsOf(described);
    });
  }

  /// Gives the head commit's message.
  std::string fetch(const std::string& baseRef) {
    auto [message, base] = context_.commands.fetchPull(
        pull_.id, pull_.head, pull_.base.empty() ? settings_->baseBranch : pull_.base, baseRef);
    caller_.base = std::move(base);
    return message;
  }

  void say(const std::string& notice, const std::string& state = "",
           const std::string& status = "") {
    update([&](PullRequest& pull) { pull.notice = notice; });
    context_.commands.write([&](Database& db) {
      queueComment(db, pull_.id, 0);
      if (!state.empty()) queueStatus(db, pull_.head, kStatus, state, status, "");
    });
  }

  void withdrawReuse(int64_t number, int64_t commentId) {
    pull_.id = number;
    update([&](PullRequest& pull) {
      if (field(pull.standingReuse, "comment") == commentId) pull.standingReuse = nullptr;
    });
  }

  [[nodiscard]] bool asksForSweep() const {
    return std::ranges::any_of(sweepLabelsIn(pull_.labels), [](const auto& label) {
      return !labelScope({label}).primary.empty();
    });
  }

  std::vector<Sweep> sweeps() {
    return context_.readers.read(
        [&](Database& db) { return store::listSweeps(db, {.pr = pull_.id}); });
  }

  void cancelSweeps(int64_t except = 0) {
    for (const auto& sweep : sweeps()) {
      if (!sweep.active() || sweep.id == except) continue;
      replying([&] {
        context_.commands.cancel(sweep.id, 0, caller_);
        return ChatReply{};
      });
    }
  }

  ChatReply checkStandingReuse() {
    return replying([&] {
      Json body = pull_.standingReuse["body"];
      body["ref"] = pull_.head;
      // Whoever accepted changed inputs saw those of one commit, and no later edit.
      if (pull_.standingReuse["head"] != pull_.head) body["accept_changed"] = false;
      if (!mayRun(pull_)) body["fill"] = false;
      const Json reply = context_.commands.reuse(body, caller_);
      return ChatReply{true, report::reuse(context_, reply), reply};
    });
  }

  /// As in InferenceX, a standing reuse request spares a push its sweep, and a label always starts
  /// one.
  void sweepHead(bool mayReuse) {
    const bool reusing = mayReuse && !pull_.standingReuse.is_null();
    if (!pull_.open || (!asksForSweep() && !reusing)) return;
    if (fetch("").find("[skip-sweep]") != std::string::npos && !reusing) {
      cancelSweeps();
      return say("No sweep runs for this commit, since its message says `[skip-sweep]`.");
    }
    std::string notice;
    if (reusing) {
      const ChatReply reply = checkStandingReuse();
      if (reply.ok) return say(reply.text);
      notice = "The request to reuse a sweep no longer holds. " + reply.text;
      if (!asksForSweep()) {
        return say(notice, "failure", "The reused sweep did not measure this commit's points");
      }
      notice += "\n\n";
    }
    if (!mayRun(pull_)) {
      cancelSweeps();
      return say(notice + approvalNeeded(pull_), "pending",
                 "Waiting for a maintainer to approve this commit");
    }
    const auto earlier = sweeps();
    const bool done =
        !earlier.empty() && earlier[0].commit == pull_.head && earlier[0].active() &&
        sweepLabelsIn(field(earlier[0].request, "labels")) == sweepLabelsIn(pull_.labels);
    if (done) return;
    const ChatReply reply = replying([&] {
      return ChatReply{
          context_.commands.submit(sweepBody(pull_, pull_.head, caller_.base), caller_).sweep.id >
          0};
    });
    if (reply.ok) return say(std::string(trim(notice)));
    say(notice + reply.text, "error", "The sweep was refused; sweepd's comment says why");
  }

  void close(const Json& described) {
    int64_t merged = 0;
    if (isTrue(described, "merged")) {
      const ChatReply reply =
          replying([&] { return publishAtMerge(textOf(described, "merge_commit_sha"), merged); });
      if (!reply.text.empty()) say(reply.ok ? reply.text : "Nothing is published. " + reply.text);
    }
    cancelSweeps(merged);
  }

  ChatReply publishAtMerge(const std::string& mergeCommit, int64_t& sweepId) {
    const auto earlier = store::withoutSideSweeps(sweeps());
    if (earlier.empty() && pull_.standingReuse.is_null()) return {};
    fetch(isCommit(mergeCommit) ? mergeCommit + "^1" : "");
    ChatReply reply{false,
                    "No full sweep succeeded at the merged commit, and nobody asked to reuse one."};
    if (!pull_.standingReuse.is_null()) reply = checkStandingReuse();
    if (reply.ok) {
      sweepId = reply.outcome["sweep_id"];
    } else {
      const auto own = std::ranges::find_if(earlier, [&](const Sweep& sweep) {
        return sweep.commit == pull_.head && sweep.scope == "full" &&
               sweep.state == state::kSucceeded;
      });
      if (own == earlier.end()) return reply;
      sweepId = own->id;
    }
    bool running = false;
    context_.commands.write([&](Database& db) {
      auto sweep = db.get<Sweep>(sweepId);
      running = sweep.active();
      if (running) sweep.notify["publish"] = true;
      db.save(sweep);
    });
    if (!running) context_.commands.publish(sweepId, caller_);
    return {true, "The results of sweep " + std::to_string(sweepId) +
                      (running ? " are published once its gaps have run." : " are published.")};
  }

  Context& context_;
  std::function<bool()> stopping_;
  std::shared_ptr<const ApiSettings> settings_;
  const Json& payload_;
  std::string action_;
  Caller caller_;
  PullRequest pull_;
};

}  // namespace

void process(Context& context, const Delivery& delivery, const std::function<bool()>& stopping) {
  Handler handler(context, delivery, stopping);
  if (delivery.event == "issue_comment") return handler.onComment();
  handler.onPullRequest();
}

}  // namespace sweepd::github
