#include "cluster/jobs/slurm_nodes.hpp"
#include "cluster/jobs/slurm_output.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd {
namespace {

TEST(SlurmNodes, OnlyAStateThatKeepsJobsOffIsUnusable) {
  const std::map<NodeState, std::string> states{
      {NodeState::Usable,
       "idle mixed allocated+ completing idle~ idle# mixed- planned reserved unknown "
       "of-a-later-slurm"},
      {NodeState::Drained, "drained draining drained~ maint allocated$ reboot^"},
      {NodeState::Down, "down down* idle* drained* fail failing inval future"}};
  for (const auto& [state, names] : states) {
    for (const auto& name : words(names)) {
      EXPECT_EQ(slurm::parseNodes("n1|main*|up|" + name + "|gpu:8|none\n").at(0).condition.state,
                state)
          << name;
    }
  }
}

TEST(Slurm, AFailedSbatchMayStillHaveMadeAJob) {
  using enum SubmitResult;
  const std::vector<std::pair<std::string, SubmitResult>> cases{
      {"Socket timed out on send/recv operation", Unknown},
      {"QOSMaxSubmitJobPerUserLimit: Job violates accounting/QOS policy", TryLater},
      {"sbatch: error: NOTICE: submissions disabled for maintenance\n", TryLater},
      {"correct it and try again\nBatch job submission failed: Requested time limit is invalid",
       JobRejected},
      {"Invalid account or account/partition combination specified", JobRejected},
      {"Batch job submission failed: Invalid node name specified", PoolRejected},
      {"sbatch: warning: invalid default ignored\nsbatch: error: Batch job submission failed: "
       "Slurm backup controller in standby mode",
       TryLater},
      {"sbatch: error: an invalid hint is ignored\nsbatch: error: Batch job submission failed: "
       "Something new",
       Refused},
      {"WARNING: your credential expires soon\nsbatch: error: Batch job submission failed: Invalid "
       "qos specification",
       JobRejected},
  };
  for (const auto& [errors, result] : cases) {
    EXPECT_EQ(slurm::parseReceipt({.code = 1, .errors = errors}).result, result) << errors;
  }
  for (const auto* output : {"welcome to the cluster\n42;lab\n", "42\n3 days until maintenance\n",
                             "Submitted batch job 42\n"}) {
    EXPECT_EQ(slurm::parseReceipt({.code = 0, .output = output}).job, "42") << output;
  }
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
