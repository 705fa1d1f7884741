#include "api/chatops/conversation/conversation.hpp"

#include "api/chatops/conversation/pull_reuse.hpp"
#include "api/chatops/conversation/report.hpp"
#include "api/http/message.hpp"
#include "api/views/sweeps.hpp"
#include "store/queries/chat.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

ChatReply refusedReply(const Refusal& refusal) {
  Json outcome{{"status", codeOf(refusal.status())}, {"detail", refusal.what()}};
  outcome.update(http::extensionsOf(refusal));
  return {.ok = false, .text = report::refusal(refusal), .outcome = std::move(outcome)};
}

class Conversation {
 public:
  Conversation(Context& context, const ChatCommand& command, Caller caller)
      : context_(context), command_(command), caller_(std::move(caller)) {
    if (!command.pr) return;
    const PullNumber number = *command.pr;
    pull_ = context.readers.read([&](Database& db) { return store::pullRequest(db, number); });
  }

  ChatReply run() {
    const bool runsCode = command_.verb == ChatVerb::Run || command_.fill;
    // What was merged is the repository's own, and may still lack results.
    if (runsCode && pull_ && !isAtMerge()) {
      if (!pull_->open) {
        throw Refusal(Status::Conflict, fmt::format("pull request {} is closed", pull_->id));
      }
      if (pull_->fromFork && !namesApprovedCommit(*pull_)) {
        return {.ok = false, .text = report::approvalNeeded()};
      }
    }
    switch (command_.verb) {
      case ChatVerb::Help:
        return {.ok = true, .text = commandHelp()};
      case ChatVerb::Approve:
        return approve();
      case ChatVerb::Reuse:
        return reuse();
      case ChatVerb::Run:
      case ChatVerb::Plan:
        return submit();
      default:
        return actOnSweep();
    }
  }

 private:
  /// Any other name, such as a branch's, could lead to a commit that nobody has reviewed.
  bool namesApprovedCommit(const PullRequest& pull) {
    return pull.approvedCommit == ref() && runsForks(context_);
  }

  bool isAtMerge() { return pull_ && pull_->merge && ref() == pull_->merge->commit; }

  std::optional<Sweep> newestSweep() {
    return context_.readers.read([&](Database& db) { return store::newestSweep(db, command_.pr); });
  }

  void requireOwn(SweepId id) {
    if (context_.readers.read([&](Database& db) { return findOrRefuse(db, id); }).spec.pr ==
        command_.pr)
      return;
    throw Refusal(Status::Forbidden, fmt::format("sweep {} is not of this pull request", id));
  }

  SweepId namedSweep() {
    if (command_.sweep && command_.comment) requireOwn(*command_.sweep);
    if (command_.sweep) return *command_.sweep;
    // Cancelling the whole fleet's newest sweep is never what a bare command means.
    const bool onlyLooks = command_.verb == ChatVerb::Status || command_.verb == ChatVerb::Why;
    if (!command_.pr && !onlyLooks) {
      throw Refusal(Status::BadRequest,
                    "name the sweep by its number, or its pull request with --pr N");
    }
    if (const auto sweep = newestSweep()) return sweep->id;
    throw Refusal(Status::NotFound, command_.pr
                                        ? fmt::format("pull request {} has no sweep", *command_.pr)
                                        : "there is no sweep yet");
  }

  /// As it was given, else the pull request's head, else what its last sweep was asked for.
  std::string ref() {
    if (command_.ref) return *command_.ref;
    if (!pull_) return "HEAD";
    if (const auto commit = pull_->commit()) return *commit;
    if (const auto earlier = newestSweep()) return earlier->spec.request.ref().value_or("HEAD");
    throw Refusal(
        Status::NotFound,
        fmt::format("sweepd does not know pull request {}; name its commit with --ref", pull_->id));
  }

  ChatReply describe(SweepId id) {
    return context_.readers.read([&](Database& db) {
      const Sweep sweep = findOrRefuse(db, id);
      std::string text = report::headline(context_, db, sweep) + report::failures(db, sweep);
      if (command_.verb == ChatVerb::Why) {
        text += report::waiting(db, sweep, context_.fleet.explainWaits(db));
      }
      return ChatReply{.ok = true, .text = text, .outcome = views::sweep(db, sweep), .sweep = id};
    });
  }

  ChatReply actOnSweep() {
    const SweepId id = namedSweep();
    if (command_.verb == ChatVerb::Retry) context_.sweeps.retry(id, caller_);
    if (command_.verb == ChatVerb::Cancel) context_.sweeps.cancel(id, caller_);
    return describe(id);
  }

  ChatReply submit() {
    Json body = changelogSweepBody(pull_, ref(),
                                   caller_.baseCommit.value_or(context_.settings()->baseBranch));
    if (!command_.keys.empty()) {
      body.erase("base");
      body.emplace("keys", command_.keys);
    }
    if (command_.fresh) body.emplace("fresh", true);
    if (command_.verb == ChatVerb::Plan) body.emplace("dry_run", true);

    if (isAtMerge()) caller_.mergedHead = pull_->head;
    const Submitted submitted = context_.sweeps.submit(body, caller_);
    if (isAtMerge() && command_.keys.empty() && !submitted.plannedPoints)
      awaitForMerge(context_, submitted.sweep);
    if (!submitted.plannedPoints) return describe(submitted.sweep.id);
    const auto& points = *submitted.plannedPoints;
    const Estimate estimate = context_.readers.read(
        [&](Database& db) { return context_.fleet.estimate(db, submitted.sweep, points); });
    return {.ok = true,
            .text = report::plan(points, estimate),
            .outcome = views::dryRun(submitted.sweep, points, estimate)};
  }

  ChatReply reuse() {
    if (!command_.pr) throw Refusal(Status::BadRequest, "say which pull request with --pr N");
    ReuseRequest request = reuseRequestOf(command_, *command_.pr, caller_.name);
    request.ref = ref();
    return replyToReuse(context_,
                        requestStandingReuse(context_, request, caller_, command_.comment));
  }

  ChatReply approve() {
    if (!pull_ || !pull_->fromFork) {
      throw Refusal(Status::Conflict, "only a fork's pull request needs approval");
    }
    const PullNumber number = pull_->id;
    const std::string head = pull_->head.value_or("");
    if (!runsForks(context_))
      throw Refusal(Status::Conflict,
                    "`github.forks` lets no fork run while jobs run as the daemon's own user");
    if (command_.commit != head)
      throw Refusal(
          Status::Conflict,
          "the pull request's head is now another commit; review that one and approve it");
    context_.chat.change(
        [&](ChatChanges& changes) { changes.approveCommit(number, head, caller_.nameInAudit()); });
    return {.ok = true, .text = "Commit " + report::shortCommit(head) + " may run."};
  }

  Context& context_;
  const ChatCommand& command_;
  Caller caller_;
  std::optional<PullRequest> pull_;
};

}  // namespace

ChatReply runChatCommand(Context& context, const ChatCommand& command, const Caller& caller) {
  if (command.usage) return {.ok = false, .text = *command.usage};
  return replyOrRefusal([&] { return Conversation(context, command, caller).run(); });
}

ChatReply replyOrRefusal(const std::function<ChatReply()>& step) {
  try {
    return step();
  } catch (const Refusal& refusal) {
    return refusedReply(refusal);
  } catch (const InputError& error) {
    return refusedReply(Refusal::of(Status::Unprocessable, error));
  }
}

void ignoringRefusal(const std::function<void()>& step) {
  replyOrRefusal([&] {
    step();
    return ChatReply();
  });
}

ReuseRequest reuseRequestOf(const ChatCommand& command, PullNumber pr, const std::string& actor) {
  return {.pr = pr,
          .source = command.sweep,
          .actor = actor,
          .fill = command.fill,
          .partial = command.partial,
          .acceptChanged = command.acceptChanged};
}

ChatReply replyToReuse(const Context& context, const Sweep& sweep) {
  if (!sweep.spec.reuse)
    return {.ok = true,
            .text = fmt::format("Sweep {} measured this very merge.", sweep.id),
            .sweep = sweep.id};
  return {.ok = true,
          .text = report::reuse(context, sweep),
          .outcome = views::reuse(sweep),
          .sweep = sweep.id};
}

Json changelogSweepBody(const std::optional<PullRequest>& pull, const std::string& ref,
                        const std::string& base) {
  Json body{{"base", base}, {"ref", ref}, {"labels", pull ? pull->labels : Strings()}};
  if (pull) body.emplace("pr", pull->id);
  return body;
}

}  // namespace sweepd
