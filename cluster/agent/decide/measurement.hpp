#pragma once

#include "cluster/agent/decide/service_monitor.hpp"

namespace sweepd::agent {

/// The commands of one step, in their order.
enum class StepPart { Reset, Client, Process };

constexpr auto namesOf(StepPart /*tag*/) {
  using enum StepPart;
  return std::to_array<Named<StepPart>>(
      {{Reset, "reset"}, {Client, "client"}, {Process, "process"}});
}

/// Follows one command of a step from its start to the verdict on it.
class Measurement {
 public:
  struct Plan {
    StepPart part = StepPart::Client;
    WorkerKind kind = WorkerKind::Client;
    bool eval = false;
    ReadySpec ready;              ///< without a stall, nothing is watched
    std::optional<size_t> front;  ///< absent when the attempt has no services
    int64_t confirmation = 1;     ///< a number that no earlier command has used
  };

  Measurement(Plan plan, SteadyTime now);

  Actions step(const Observation& seen);

 private:
  enum class Stage { AwaitingServer, Beginning, Running, ConfirmingServices };

  Actions awaitContainer(const Observation& seen);
  void awaitServer(const Observation& seen, Actions& actions);
  void begin(const Observation& seen, Actions& actions);
  void watch(const Observation& seen, Actions& actions);
  [[nodiscard]] Activity activityOf(const Observation& seen, const WorkReport& server) const;
  bool scriptIdlesWithoutServer(const Observation& seen);
  void noteEnd(const Observation& seen, Actions& actions);
  void confirmServicesAlive(const Observation& seen, Actions& actions);
  [[nodiscard]] Duration summingUpTime() const {
    return std::min<Duration>(plan_.ready.stall, 60s);
  }

  Plan plan_;
  Stage stage_;
  Watchdog watchdog_;
  Watchdog sinceServerStopped_;
  ServiceMonitor monitor_{ServiceMonitor::Stage::Measurement};
  SteadyTime endedAt_;
  bool commandFailed_ = false;
  bool wasUnpacking_ = false;
};

}  // namespace sweepd::agent
