#pragma once

#include "cluster/agent/decide/actions.hpp"

namespace sweepd::agent {

/// Notices that a service has failed, and finds the one that fell first.
class ServiceMonitor {
 public:
  enum class Stage { Startup, Measurement };
  /// A server may log a fatal line for one request and go on serving the others.
  enum class FatalLines { Trusted, Ignored };

  explicit ServiceMonitor(Stage stage) : stage_(stage) {}

  /// Nothing while all services are well. From then on, its steps take the place of the caller's.
  std::optional<Actions> step(const Observation& seen, FatalLines fatalLines);
  [[nodiscard]] bool noticedFailure() const { return first_.has_value(); }

 private:
  struct FirstFailure {
    size_t service;
    SteadyTime noticedAt;
    FatalLines fatalLines;
  };

  [[nodiscard]] Fault findFault(const Observation& seen, const FirstFailure& first) const;

  Stage stage_;
  std::optional<FirstFailure> first_;
};

}  // namespace sweepd::agent
