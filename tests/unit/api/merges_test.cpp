#include "api/chatops/github/merges.hpp"

#include "daemon/app/access_service.hpp"
#include "daemon/app/chat_service.hpp"
#include "daemon/app/file_service.hpp"
#include "store/queries/chat.hpp"
#include "tests/simulation/rig.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd::simulation {
namespace {

/// The real store, with a pull request that needs no fetch.
class ChatWithoutGit final : public ChatCommands {
 public:
  explicit ChatWithoutGit(RunningDaemon& daemon) : real_(daemon.state, daemon.intake.planner()) {}

  void change(const std::function<void(ChatChanges&)>& change) override { real_.change(change); }
  FetchedPull fetchPull(const PullToFetch& /*pull*/) override { return {.changesChangelog = true}; }
  bool sweepsDraftsAt(const std::string& /*commit*/) override { return false; }

 private:
  ChatService real_;
};

// Between the two, a late announcement of a sweep would turn the failure into a success.
TEST(Merges, StoreTheOutcomeInTheCommitThatQueuesItsStatus) {
  Rig rig;
  rig.configureOnePool(1);
  RunningDaemon& daemon = rig.daemon();
  AccessService access(daemon.state);
  ChatWithoutGit chat(daemon);
  FileService files(daemon.state);
  Context context{.sweeps = daemon.sweeps,
                  .fleet = daemon.fleet,
                  .access = access,
                  .chat = chat,
                  .files = files,
                  .readers = daemon.state.readers(),
                  .log = daemon.state.log(),
                  .github = daemon.state.github()};
  const GitHubSettings settings;
  const PullNumber number(7);
  github::PullContext pull(context, settings, {}, number);
  pull.update([](PullRequest& stored) {
    stored.head = "head";
    stored.merge = {"merge"};
  });
  const auto hasOutcome = [&](Database& db) {
    return store::pullRequest(db, number).merge.value().outcome == MergeOutcome::Unpublished;
  };
  const auto hasStatus = [](Database& db) {
    return db.first<Outgoing>("WHERE topic LIKE '% status head'").has_value();
  };
  rig.aroundCommit = [&] { EXPECT_EQ(rig.read(hasStatus), rig.read(hasOutcome)); };

  github::publishMerge(pull);
  rig.aroundCommit = [] {};
  EXPECT_TRUE(rig.read(hasStatus));
}

}  // namespace
}  // namespace sweepd::simulation
