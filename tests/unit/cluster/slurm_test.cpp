#include "cluster/jobs/slurm_output.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd {
namespace {

TEST(Slurm, AFailedSbatchMayStillHaveMadeAJob) {
  using enum SubmitResult;
  const std::vector<std::pair<std::string, SubmitResult>> cases{
      {"Socket timed out on send/recv operation", Unknown},
      {"QOSMaxSubmitJobPerUserLimit: Job violates accounting/QOS policy", TryLater},
      {"Invalid account or account/partition combination specified", JobRejected},
      {"Batch job submission failed: Invalid node name specified", PoolRejected},
  };
  for (const auto& [errors, result] : cases) {
    EXPECT_EQ(slurm::parseReceipt({.code = 1, .errors = errors}).result, result) << errors;
  }
  EXPECT_EQ(slurm::parseReceipt({.code = 0, .output = "welcome to the cluster\n42;lab\n"}).job,
            "42");
}

TEST(Slurm, ExpandsHostLists) {
  EXPECT_THAT(slurm::expandHostList("a[08-10,12],b"), ElementsAre("a08", "a09", "a10", "a12", "b"));
}

TEST(Slurm, AStateThatIsUnknownHasNotEnded) {
  const auto jobIn = [](const std::string& state) {
    std::string line = slurm::queueFormat();
    line = replaceAll(replaceAll(line, "State", state), "JobID", "7");
    return slurm::parseQueue(replaceAll(replaceAll(line, ":", ""), ",", "") + "\n").at(0);
  };
  EXPECT_TRUE(jobIn("COMPLETED").hasEnded());
  EXPECT_FALSE(jobIn("A_NEW_STATE").hasEnded());
}

}  // namespace

}  // namespace sweepd
