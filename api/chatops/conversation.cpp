#include "api/chatops/conversation.hpp"

#include "api/body.hpp"
#include "api/chatops/report.hpp"
#include "api/clock.hpp"
#include "api/views/records.hpp"
#include "store/access.hpp"
#include "store/sweeps.hpp"

namespace sweepd {
namespace {

class Conversation {
 public:
  Conversation(Context& context, ChatCommand command, Caller caller)
      : context_(context), command_(std::move(command)), caller_(std::move(caller)) {
    pull_ = context.readers.read([&](Database& db) { return db.find<PullRequest>(command_.pr); })
                .value_or(PullRequest{.id = command_.pr});
  }

  ChatReply run() {
    const std::string& verb = command_.verb;
    if (verb == "help") return {true, commandHelp()};
    if (verb == "approve") return approve();
    const bool runsCode = verb == "run" || command_.fill;
    if (runsCode && !pull_.open) {
      throw Refusal(409, "pull request " + std::to_string(pull_.id) + " is closed");
    }
    // Any other name, such as a branch's, could lead to a commit that nobody has reviewed.
    if (runsCode && pull_.fork && !(ref().size() >= 12 && pull_.approved.starts_with(ref()))) {
      return {false, approvalNeeded(pull_)};
    }
    if (verb == "reuse") return reuse();
    if (verb == "run" || verb == "plan") return submit();
    const int64_t id = command_.id > 0 ? command_.id : newestSweep().id;
    if (verb == "retry") context_.commands.retry(id, 0, caller_);
    if (verb == "cancel") context_.commands.cancel(id, 0, caller_);
    return describe(id);
  }

 private:
  Sweep newestSweep() {
    // Cancelling the whole fleet's newest sweep is never what a bare command means.
    if (command_.pr == 0 && command_.verb != "status" && command_.verb != "why") {
      throw Refusal(400, "name the sweep by its number, or its pull request with --pr N");
    }
    auto sweeps = context_.readers.read(
        [&](Database& db) { return store::listSweeps(db, {.pr = command_.pr, .limit = 1}); });
    if (sweeps.empty()) {
      throw Refusal(404, command_.pr > 0
                             ? "pull request " + std::to_string(command_.pr) + " has no sweep"
                             : "there is no sweep yet");
    }
    return sweeps[0];
  }

  /// As it was given, else the pull request's head, else what its last sweep was asked for.
  std::string ref() {
    if (!command_.ref.empty()) return command_.ref;
    if (!pull_.head.empty()) return pull_.head;
    const auto sweeps = context_.readers.read(
        [&](Database& db) { return store::listSweeps(db, {.pr = command_.pr, .limit = 1}); });
    const std::string earlier =
        command_.pr > 0 && !sweeps.empty() ? textOf(sweeps[0].request, "ref") : "";
    return earlier.empty() ? "HEAD" : earlier;
  }

  ChatReply describe(int64_t id) {
    return context_.readers.read([&](Database& db) {
      const auto sweep = findOrRefuse<Sweep>(db, id);
      std::string text = report::headline(context_, db, sweep) + report::failures(db, sweep);
      if (command_.verb == "why") text += report::waiting(db, sweep, context_.commands.pools(db));
      return ChatReply{true, text, views::sweep(db, sweep)};
    });
  }

  ChatReply submit() {
    Json body =
        sweepBody(pull_, ref(),
                  caller_.base.empty() ? context_.commands.settings()->baseBranch : caller_.base);
    if (!command_.keys.empty()) {
      body.erase("base");
      body["keys"] = command_.keys;
    }
    if (command_.fresh) body["fresh"] = true;
    if (command_.verb == "plan") body["dry_run"] = true;
    const auto submitted = context_.commands.submit(body, caller_);
    return submitted.sweep.id == 0
               ? ChatReply{true, report::plan(submitted), views::dryRun(submitted)}
               : describe(submitted.sweep.id);
  }

  ChatReply reuse() {
    if (command_.pr == 0) throw Refusal(400, "say which pull request with --pr N");
    Json body = reuseBody(command_, caller_.name);
    body["ref"] = ref();
    const Json reply = context_.commands.reuse(body, caller_);
    return {true, report::reuse(context_, reply), reply};
  }

  ChatReply approve() {
    if (!pull_.fork) throw Refusal(409, "only a fork's pull request needs approval");
    if (!pull_.head.starts_with(command_.commit)) {
      throw Refusal(409, "the pull request's head is now " + pull_.head +
                             "; review that commit and approve it");
    }
    context_.commands.write([&](Database& db) {
      auto pull = db.get<PullRequest>(pull_.id);
      pull.approved = pull_.head;
      db.save(pull);
      store::audit(db, {0, currentTime(), caller_.audited(), "approve",
                        "pull request " + std::to_string(pull.id), pull_.head});
    });
    return {true, "Commit " + report::asCode(pull_.head.substr(0, 12)) + " may run."};
  }

  Context& context_;
  ChatCommand command_;
  Caller caller_;
  PullRequest pull_;
};

}  // namespace

Json reuseBody(const ChatCommand& command, const std::string& actor) {
  Json body{{"pr", command.pr},
            {"actor", actor},
            {"fill", command.fill},
            {"partial", command.partial},
            {"accept_changed", command.acceptChanged}};
  if (command.id > 0) body["run_id"] = command.id;
  return body;
}

Json sweepBody(const PullRequest& pull, const std::string& ref, const std::string& base) {
  Json body{{"base", base}, {"ref", ref}, {"labels", pull.labels}};
  if (pull.id > 0) body["pr"] = pull.id;
  return body;
}

bool mayRun(const PullRequest& pull) { return !pull.fork || pull.approved == pull.head; }

std::string approvalNeeded(const PullRequest& pull) {
  return "This commit comes from a fork and has not run. A maintainer who has reviewed it may "
         "comment " +
         report::asCode("/sweep approve " + pull.head) + ".";
}

ChatReply replying(const std::function<ChatReply()>& step) {
  const auto refused = [](const Refusal& refusal) {
    Json outcome{{"status", refusal.status}, {"detail", refusal.what()}};
    outcome.update(refusal.extra);
    return ChatReply{false, report::refusal(refusal), outcome};
  };
  try {
    return step();
  } catch (const Refusal& refusal) {
    return refused(refusal);
  } catch (const InputError& error) {
    return refused(refusalOf(422, error));
  }
}

ChatReply obey(Context& context, ChatCommand command, const Caller& caller) {
  if (!command.usage.empty()) return {false, command.usage};
  return replying([&] { return Conversation(context, std::move(command), caller).run(); });
}

}  // namespace sweepd
