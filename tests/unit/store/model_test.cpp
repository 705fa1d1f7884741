#include "store/model/states.hpp"
#include "store/model/sweep.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd {
namespace {

TEST(States, AResultIsForEverAndAStartedJobIsNeverSkipped) {
  for (const PointState to : allValues<PointState>()) {
    EXPECT_FALSE(mayBecome(PointState::Succeeded, to)) << nameOf(to);
    EXPECT_FALSE(mayBecome(PointState::Reused, to)) << nameOf(to);
  }
  EXPECT_TRUE(mayBecome(PointState::Submitted, PointState::Skipped));
  EXPECT_FALSE(mayBecome(PointState::Starting, PointState::Skipped));
  EXPECT_FALSE(mayBecome(SweepState::Succeeded, SweepState::Queued));
  EXPECT_FALSE(mayBecome(AttemptState::Failed, AttemptState::Running));
}

TEST(StoredRequest, IsOfTheChangelogOnlyWithABase) {
  EXPECT_TRUE(StoredRequest(Json{{"base", "main"}}).isOfChangelog());
  EXPECT_FALSE(StoredRequest(Json{{"keys", {"x"}}, {"base", nullptr}}).isOfChangelog());
  EXPECT_FALSE(StoredRequest(Json{{"keys", {"x"}}, {"base", ""}}).isOfChangelog());
}

}  // namespace

}  // namespace sweepd
