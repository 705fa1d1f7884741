#include "api/chatops/github/check_runs.hpp"

#include "api/chatops/conversation/report.hpp"
#include "api/chatops/github/messages.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::github {
namespace {

constexpr size_t kMaxSummaryBytes = 65'000;

std::string conclusionOf(CommitState state, const std::optional<Sweep>& sweep) {
  if (state == CommitState::Success) return "success";
  return sweep && sweep->is(SweepState::Cancelled) ? "cancelled" : "failure";
}

Json checkRunOf(Context& context, const CheckRunUpdate& update) {
  const std::string title = textOf(update.status, "description");
  std::string summary = title;
  const auto sweep = context.readers.read([&](Database& db) {
    auto found = db.find(update.sweep);
    if (found) summary = report::whole(context, db, *found);
    return found;
  });
  Json run{{"name", textOf(update.status, "context")},
           {"output", {{"title", title}, {"summary", truncateUtf8(summary, kMaxSummaryBytes)}}}};
  if (sweep)
    run.update({{"external_id", textOf(sweep->id)}, {"details_url", context.linkTo(sweep->id)}});
  const auto state = field(update.status, "state").get<CommitState>();
  if (state != CommitState::Pending) {
    run.update({{"status", "completed"}, {"conclusion", conclusionOf(state, sweep)}});
  } else {
    run["status"] = sweep && sweep->is(SweepState::Running) ? "in_progress" : "queued";
  }
  return run;
}

}  // namespace

http::Reply sendCheckRun(Context& context, const GitHubSettings& settings,
                         const CheckRunUpdate& update) {
  Json run = checkRunOf(context, update);
  http::Reply listed = context.github.send(
      settings, {.path = fmt::format("/commits/{}/check-runs?check_name={}&app_id={}&filter=latest",
                                     update.commit, http::escape(textOf(run, "name")),
                                     context.github.installation(settings).appId)});
  if (!listed.ok()) return listed;
  const Json existing = listed.json();
  for (const auto& earlier : field(existing, "check_runs")) {
    // A run that has a conclusion keeps it, so a sweep that runs again gets a new one.
    if (textOf(earlier, "status") == "completed" && !run.contains("conclusion")) continue;
    return context.github.send(
        settings, {"PATCH", fmt::format("/check-runs/{}", integerOf(earlier, "id")), run});
  }
  run["head_sha"] = update.commit;
  return context.github.send(settings, {"POST", "/check-runs", run});
}

}  // namespace sweepd::github
