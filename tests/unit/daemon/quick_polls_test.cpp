#include "daemon/policy/quick_polls.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd {
namespace {

TEST(QuickPolls, FollowAShortJobBrieflyAndOnlyWhileNoJobWaits) {
  const SteadyTime now(1h);
  QuickPolls polls;
  EXPECT_EQ(polls.gapAt(now), std::nullopt);
  polls.noteEndedJob(4s, now);
  EXPECT_EQ(polls.gapAt(now + 7s), 400ms);
  EXPECT_EQ(polls.gapAt(now + 8s), std::nullopt);
  polls.noteWaitingJobs(true);
  EXPECT_EQ(polls.gapAt(now), std::nullopt);
}

}  // namespace
}  // namespace sweepd
