#include "cluster/agent/decide/service_monitor.hpp"

#include "cluster/agent/decide/failures.hpp"

namespace sweepd::agent {
namespace {

/// It brings the exit code, the rest of the traceback, and word from the worker that fell first.
constexpr Duration kWaitForEvidence = 300ms;

/// How likely a failing service is the one that fell first.
enum class Suspicion { ComplainsOfOthers, Silent, NamesItsCause };

Suspicion suspicionOf(const LogReport& log) {
  if (!log.finding) return Suspicion::Silent;
  const bool namesOwnCause = log.namesCause && log.finding->cause != Cause::CollectiveError;
  return namesOwnCause ? Suspicion::NamesItsCause : Suspicion::ComplainsOfOthers;
}

bool isFailing(const WorkerState* service, ServiceMonitor::FatalLines fatalLines) {
  if (service == nullptr) return false;
  if (service->hasEnded() || service->report.server.stoppedListening) return true;
  return fatalLines == ServiceMonitor::FatalLines::Trusted && service->report.log.showsFatalError;
}

}  // namespace

std::optional<Actions> ServiceMonitor::step(const Observation& seen, FatalLines fatalLines) {
  for (size_t i = 0; i < seen.services.size() && !first_; ++i) {
    if (isFailing(seen.services[i], fatalLines)) first_ = {i, seen.now, fatalLines};
  }
  if (!first_) return std::nullopt;

  const bool nothingMoreCanCome = seen.services.size() == 1 && seen.services[0]->hasEnded();
  if (seen.now - first_->noticedAt < kWaitForEvidence && !nothingMoreCanCome) {
    return Actions{.wait = 20ms};
  }
  return Actions{.fault = findFault(seen, *first_)};
}

Fault ServiceMonitor::findFault(const Observation& seen, const FirstFailure& first) const {
  size_t culprit = first.service;
  for (size_t i = 0; i < seen.services.size(); ++i) {
    if (!isFailing(seen.services[i], first.fatalLines)) continue;
    if (suspicionOf(seen.services[i]->report.log) >
        suspicionOf(seen.services[culprit]->report.log)) {
      culprit = i;
    }
  }
  const WorkerState& service = *seen.services[culprit];
  if (service.isLost()) return {.service = culprit};
  const bool wasReady = stage_ == Stage::Measurement || service.report.server.ready;
  return {wasReady ? serviceFailedAfterReady(service) : serviceFailedAtStart(service), culprit};
}

}  // namespace sweepd::agent
