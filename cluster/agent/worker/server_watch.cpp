#include "cluster/agent/worker/server_watch.hpp"

#include <thread>

#include "cluster/process/family.hpp"

namespace sweepd::agent {
namespace {

/// Unlike std::async, the future can be dropped while a hung server still holds the probe.
template <class Probe>
auto inBackground(Probe probe) {
  std::packaged_task<decltype(probe())()> task(std::move(probe));
  auto answer = task.get_future();
  std::thread(std::move(task)).detach();
  return answer;
}

template <class Answer>
bool hasArrived(const std::future<Answer>& answer) {
  return answer.valid() && answer.wait_for(0s) == std::future_status::ready;
}

}  // namespace

bool ServerWatch::strangerListensNow() const {
  const auto ownSockets = socketsOf(descendants());
  return std::ranges::any_of(tcpListeners(), [&](const Listener& listener) {
    return isGuarded(listener.endpoint.port) && !ownSockets.contains(listener.inode);
  });
}

bool ServerWatch::mayHoldServer(int port) const {
  const bool isLeased = port >= assignedPort_ && port < assignedPort_ + kScriptPorts;
  return isLeased || announcedPorts_.contains(port) || contains(ready_.ports, port);
}

std::vector<ServerWatch::OwnListener> ServerWatch::findListeners() {
  const bool otherPortWillDo = mayMove_ && (!isReady_ || stoppedListening_);
  auto listeners = tcpListeners();
  std::erase_if(listeners, [&](const Listener& listener) {
    const int port = listener.endpoint.port;
    return !isGuarded(port) && !(otherPortWillDo && mayHoldServer(port));
  });
  const auto holders = listeners.empty() ? std::map<uint64_t, pid_t>{} : socketsOf(descendants());

  std::vector<OwnListener> own;
  for (const auto& [endpoint, inode] : listeners) {
    const auto holder = holders.find(inode);
    const bool isOurs = holder != holders.end();
    // Also when a script listens elsewhere: nothing shows which port its client will use.
    if (!isOurs && isGuarded(endpoint.port)) {
      ++strangerSightings_;
      return {};
    }
    if (isOurs && (otherPortWillDo || endpoint.port == server_.endpoint.port)) {
      own.push_back({endpoint, holder->second});
    }
  }
  strangerSightings_ = 0;
  std::ranges::stable_partition(
      own, [&](const OwnListener& any) { return any.endpoint.port == assignedPort_; });
  return own;
}

void ServerWatch::takeReadyAnswers() {
  if (std::ranges::none_of(readyProbes_,
                           [](const auto& probe) { return hasArrived(probe.second); })) {
    return;
  }
  // An answer counts only if the listener that gave it is still ours.
  const auto listeners = findListeners();
  for (const auto& listener : listeners) {
    const int port = listener.endpoint.port;
    if (isReady_ || !hasArrived(readyProbes_[port])) continue;
    const ReadyAnswer answer = readyProbes_[port].get();
    isReady_ = !answer.waitingFor;
    if (!isReady_ && port != listeners.front().endpoint.port) continue;
    answer_ = answer;
    server_ = listener;
  }
  std::erase_if(readyProbes_, [&](const auto& probe) {
    const bool isListening = std::ranges::any_of(
        listeners, [&](const OwnListener& own) { return own.endpoint.port == probe.first; });
    return !isListening || !probe.second.valid();
  });
}

void ServerWatch::awaitReady(SteadyTime now) {
  takeReadyAnswers();
  if (isReady_ || now < nextLook_) return;
  nextLook_ = now + std::clamp<Duration>((now - startedAt_) / 20, 20ms, 1s);

  // No probe waits for another.
  for (const auto& [endpoint, holder] : findListeners()) {
    if (readyProbes_.contains(endpoint.port)) continue;
    const auto probe = endpoint.port == assignedPort_ ? probeReady : probeMovedServer;
    readyProbes_[endpoint.port] =
        inBackground([probe, target = endpoint, ready = ready_] { return probe(target, ready); });
  }
}

void ServerWatch::takeCounters() {
  counters_ = counterProbe_.get();
  if (counters_.tokens) {
    if (*counters_.tokens != lastTokenCount_) ++steps_;
    lastTokenCount_ = *counters_.tokens;
  } else if (counters_.answered && lastTokenCount_ == 0) {
    // A server without counters is not asked again, so that its log stays free of our probes.
    mayHaveCounters_ = counters_.runningRequests.has_value();
  }
}

void ServerWatch::watchServing(SteadyTime now) {
  if (hasArrived(counterProbe_)) takeCounters();
  const bool holderDied = !stoppedListening_ && !isAlive(server_.holder);
  if (now < nextLook_ && !holderDied) return;

  const auto listeners = findListeners();
  const Duration interval = std::clamp<Duration>(ready_.stall / 5, 50ms, 15s);
  const bool suspectsStranger = strangerSightings_ > 0;
  nextLook_ = suspectsStranger ? now : now + interval;
  stoppedListening_ = listeners.empty() && !suspectsStranger;
  if (listeners.empty()) return;
  server_ = listeners.front();
  if (counterProbe_.valid()) return;

  // Where there are counters they decide, since a client that polls a hung server makes traffic
  // too.
  const Traffic traffic = trafficOn(server_.endpoint.port);
  if (!counters_.tokens && traffic.bytesSent != traffic_.bytesSent) ++steps_;
  traffic_ = traffic;
  if (mayHaveCounters_ && !ready_.path.empty()) {
    counterProbe_ = inBackground(
        [endpoint = server_.endpoint, interval] { return probeCounters(endpoint, 2 * interval); });
  }
}

void ServerWatch::look(SteadyTime now) {
  if (isReady_) {
    watchServing(now);
  } else {
    awaitReady(now);
  }
}

void ServerWatch::describe(WorkReport& report) const {
  const bool hasRequests = counters_.runningRequests.value_or(traffic_.connections) > 0;
  report.server = {.ready = isReady_,
                   .answer = answer_,
                   .owesAnswers = !counters_.answered || hasRequests,
                   .countsTokens = lastTokenCount_ > 0,
                   .served = report.server.served + steps_,
                   .stoppedListening = stoppedListening_};
  report.activity.steps += steps_;
  if (!isReady_) return;
  report.log.lostPort.reset();
  report.ports[kMainPort] = server_.endpoint.port;
}

}  // namespace sweepd::agent
