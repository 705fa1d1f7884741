#include "cluster/agent/server_watch.hpp"

#include <thread>

namespace sweepd {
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
  return answer.valid() && answer.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace

bool ServerWatch::strangerListensNow() const {
  const auto held = socketsOf(descendants());
  return std::ranges::any_of(tcpListeners(), [&](const Listener& listener) {
    return isGuarded(listener.port) && !held.contains(listener.inode);
  });
}

std::vector<ServerWatch::Ours> ServerWatch::findListeners() {
  auto listeners = tcpListeners();
  const bool searching = follows_ && (!isReady_ || gone_);
  if (!searching) {
    std::erase_if(listeners, [&](const Listener& listener) { return !isGuarded(listener.port); });
  }
  const auto held = listeners.empty() ? std::map<uint64_t, pid_t>{} : socketsOf(descendants());
  std::vector<Ours> ours;
  bool stranger = false;
  for (const auto& listener : listeners) {
    if (const auto holder = held.find(listener.inode); holder == held.end()) {
      // Also when a script listens elsewhere: nothing shows which port its client will use.
      stranger = stranger || isGuarded(listener.port);
    } else if (searching || listener.port == endpoint_.port) {
      ours.push_back({{listener.address, listener.port}, holder->second});
    }
  }
  // One sighting may be a socket of ours that closed between the two reads.
  strangerSightings_ = stranger ? strangerSightings_ + 1 : 0;
  return stranger ? std::vector<Ours>{} : ours;
}

void ServerWatch::awaitReady(int64_t now) {
  if (hasArrived(readyProbe_)) {
    answer_ = readyProbe_.get();
    // The answer counts only if the listener that gave it is still ours.
    isReady_ =
        answer_.waitingFor.empty() && std::ranges::any_of(findListeners(), [&](const Ours& one) {
          return one.endpoint.port == endpoint_.port;
        });
    if (isReady_) return;
  }
  if (readyProbe_.valid() || now < nextLook_) return;
  nextLook_ = now + std::clamp<int64_t>((now - startedAt_) / 20, 20, 1000);
  const auto ours = findListeners();
  if (ours.empty()) return;
  const Ours& candidate = ours[turn_++ % ours.size()];
  endpoint_ = candidate.endpoint;
  holder_ = candidate.holder;
  readyProbe_ =
      inBackground([endpoint = endpoint_, ready = ready_, moved = endpoint_.port != assignedPort_] {
        return moved ? probeMovedServer(endpoint, ready) : probeReady(endpoint, ready);
      });
}

void ServerWatch::watchServing(int64_t now) {
  if (hasArrived(counterProbe_)) {
    const Counters counters = counterProbe_.get();
    if (counters.present && counters.tokens != counters_.tokens) ++steps_;
    const int64_t known = counters_.tokens;
    counters_ = counters;
    if (!counters.present) counters_.tokens = known;
    // A server without counters is not asked again, so that its log stays free of our probes.
    if (counters.answered && !counters.present && known == 0) {
      hasCounters_ = counters.running.has_value();
    }
  }
  const bool holderDied = !gone_ && !isAlive(holder_);
  if (now < nextLook_ && !holderDied) return;
  const int64_t interval = std::clamp<int64_t>(ready_.stallMs / 5, 50, 15'000);
  nextLook_ = now + interval;
  const auto ours = findListeners();
  gone_ = ours.empty() && strangerSightings_ == 0;
  if (strangerSightings_ > 0) nextLook_ = now;
  if (ours.empty()) return;
  endpoint_ = ours[0].endpoint;
  holder_ = ours[0].holder;
  if (counterProbe_.valid()) return;
  const Traffic traffic = trafficOn(endpoint_.port);
  // Where there are counters they decide, since a client that polls a hung server makes traffic
  // too.
  if (!counters_.present && traffic.bytesSent != traffic_.bytesSent) ++steps_;
  traffic_ = traffic;
  if (hasCounters_ && !ready_.path.empty()) {
    counterProbe_ = inBackground(
        [endpoint = endpoint_, interval] { return probeCounters(endpoint, 2 * interval); });
  }
}

void ServerWatch::look(int64_t now, bool afresh) {
  if (afresh) nextLook_ = now;
  if (isReady_) {
    watchServing(now);
  } else {
    awaitReady(now);
  }
}

void ServerWatch::describe(WorkReport& report) const {
  report.ready = isReady_;
  report.waitingFor = answer_.waitingFor;
  report.awaitsWorkers = answer_.awaitsWorkers;
  report.wrongModel = answer_.wrongModel;
  report.simulated = answer_.simulated;
  report.serverGone = gone_;
  report.owesAnswers = !counters_.answered || counters_.running.value_or(traffic_.connections) > 0;
  report.countsTokens = counters_.tokens > 0;
  report.activity.steps += steps_;
  report.served += steps_;
  if (!isReady_) return;
  report.lostPort = {};
  report.ports["PORT"] = endpoint_.port;
}

}  // namespace sweepd
