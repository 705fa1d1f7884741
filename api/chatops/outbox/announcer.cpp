#include "api/chatops/outbox/announcer.hpp"

#include <set>

#include "api/chatops/conversation/conversation.hpp"
#include "api/chatops/conversation/pull_reuse.hpp"
#include "api/chatops/conversation/report.hpp"
#include "api/chatops/github/messages.hpp"
#include "api/chatops/outbox/webhooks.hpp"
#include "api/chatops/slack/messages.hpp"
#include "store/queries/chat.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

constexpr int64_t kEventsAtOnce = 1000;

github::CommitState commitStateOf(const Sweep& sweep) {
  if (sweep.isActive()) return github::CommitState::Pending;
  if (sweep.is(SweepState::Succeeded)) return github::CommitState::Success;
  return sweep.is(SweepState::Failed) ? github::CommitState::Failure : github::CommitState::Error;
}

/// The cancellation of a superseded sweep must not replace its successor's status.
bool successorSetsStatus(Database& db, const Sweep& sweep) {
  const auto successor = db.find(sweep.status.supersededBy);
  return successor && successor->spec.commit == sweep.spec.commit &&
         successor->isOfChangelog() == sweep.isOfChangelog();
}

void queueStatusOf(const Context& context, ChatChanges& changes, const Sweep& sweep,
                   Duration delay) {
  if (!sweep.spec.commit || successorSetsStatus(changes.db(), sweep)) return;
  // The head's status then says what came of the merge.
  const auto merge = store::pullRequest(changes.db(), sweep.spec.pr.value_or(PullNumber())).merge;
  if (merge && merge->outcome != MergeOutcome::Pending && !sweep.spec.request.mergedHead()) return;
  github::queueStatus(
      changes, *sweep.spec.commit,
      {.state = commitStateOf(sweep),
       .description = fmt::format("Sweep {} {}: {}", sweep.id, sweep.status.state,
                                  report::progress(changes.db(), sweep)),
       .name = sweep.isOfChangelog() ? github::kChangelogStatus : github::kKeysStatus,
       .link = context.linkTo(sweep.id),
       .sweep = sweep.id},
      delay);
}

void tellGitHub(const Context& context, ChatChanges& changes, const Sweep& sweep) {
  if (!context.settings()->github || !sweep.spec.pr || !sweep.spec.commit) return;
  github::queueComment(changes, *sweep.spec.pr);
  queueStatusOf(context, changes, sweep, {});
}

void announceSweep(const Context& context, ChatChanges& changes, const Event& event) {
  Database& db = changes.db();
  const auto sweep = db.find(event.sweep);
  if (!sweep) return;

  if (event.type == EventType::Published) {
    webhooks::queueEvent(context, changes, WebhookEvent::Published, event.id, *sweep);
  }
  // A retry may have reopened it since.
  const bool hasEnded = event.type == EventType::Sweep && !sweep->isActive() &&
                        event.state == nameOf(sweep->status.state);
  if (hasEnded) webhooks::queueEvent(context, changes, WebhookEvent::Ended, event.id, *sweep);
  if (hasEnded && sweep->status.followUp.publish)
    queueAwaitedSweep(changes, *sweep, textOf(event.id));
  if (const auto& address = sweep->status.followUp.slack; hasEnded && address) {
    slack::queueMessage(changes, *address,
                        report::headline(context, db, *sweep) + report::failures(db, *sweep),
                        slack::Occasion::SweepEnded);
  }
  tellGitHub(context, changes, *sweep);
}

void announceProgress(const Context& context, ChatChanges& changes, SweepId id) {
  const auto settings = context.settings();
  if (!settings->github) return;
  const auto sweep = changes.db().find(id);
  if (!sweep || !sweep->isActive() || !sweep->spec.pr) return;
  // GitHub allows 500 writes an hour for all pull requests together.
  constexpr Duration kShareOfOnePull = 9s;
  const Duration wanted = settings->github->commentInterval;
  const Duration interval =
      wanted == 0s
          ? wanted
          : std::max(wanted, kShareOfOnePull * store::countPullsWithActiveSweeps(changes.db()));
  if (settings->github->app) return queueStatusOf(context, changes, *sweep, interval);
  github::queueComment(changes, *sweep->spec.pr, interval);
}

/// A sweep that cannot be described must not hold up the announcements of all others.
void announceOrLog(const Context& context, const Event& event,
                   const std::function<void()>& announce) {
  try {
    announce();
  } catch (const StoreError&) {
    throw;
  } catch (const std::exception& error) {
    context.log.write(LogLevel::Error,
                      std::string("the sweep cannot be announced: ") + error.what(),
                      {{"sweep", event.sweep}});
  }
}

}  // namespace

bool announceEvents(Context& context) {
  const auto events = context.readers.read([](Database& db) {
    return store::eventsAfter(db, store::lastAnnouncedEvent(db), kEventsAtOnce);
  });
  if (events.empty()) return false;
  context.chat.change([&](ChatChanges& changes) {
    std::set<SweepId> progressed;
    for (const auto& event : events) {
      if (event.type == EventType::Sweep || event.type == EventType::Published) {
        announceOrLog(context, event, [&] { announceSweep(context, changes, event); });
      }
      if (event.type == EventType::Point && progressed.insert(event.sweep).second) {
        announceOrLog(context, event, [&] { announceProgress(context, changes, event.sweep); });
      }
    }
    changes.markAnnounced(events.back().id);
  });
  return std::ssize(events) == kEventsAtOnce;
}

}  // namespace sweepd
