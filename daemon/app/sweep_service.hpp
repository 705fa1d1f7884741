#pragma once

#include "api/commands/sweeps.hpp"
#include "daemon/intake/intake.hpp"

namespace sweepd {

class SweepService final : public SweepCommands {
 public:
  SweepService(DaemonState& state, Intake& intake) : state_(state), intake_(intake) {}

  Submitted submit(const Json& body, const Caller& caller) override {
    return intake_.submit(body, caller);
  }
  ReuseRequest readReuse(const Json& body) override { return intake_.readReuse(body); }
  Sweep reuse(const Json& body, const Caller& caller) override {
    return intake_.reuse(body, caller);
  }
  std::set<SweepId> confirm(const ExtraRuns& wanted, const Caller& caller) override {
    return intake_.confirm(wanted, caller);
  }
  void cancel(SweepId id, const Caller& caller) override;
  void cancel(PointId id, const Caller& caller) override;
  void retry(SweepId id, const Caller& caller) override;
  void retry(PointId id, const Caller& caller) override;
  void publish(SweepId id, const Caller& caller) override;
  void setPriority(SweepId id, double priority, const Caller& caller) override;
  HeldAllocation heldAllocationOf(PointId id, const Caller& caller) override;
  void endHold(PointId id, const Caller& caller) override;
  Json changelogOf(const Sweep& sweep) override;
  std::vector<RecipeSummary> recipes(const std::optional<std::string>& ref) override;

 private:
  DaemonState& state_;
  Intake& intake_;
};

}  // namespace sweepd
