#include "cluster/agent/worker/surveyor.hpp"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>
#include "cluster/agent/node/address.hpp"
#include "cluster/agent/node/checks.hpp"
#include "cluster/agent/node/facts.hpp"
#include "cluster/agent/node/gpus.hpp"
#include "cluster/process/environment.hpp"

namespace sweepd::agent {
namespace {

sockaddr_in addressOf(const Endpoint& endpoint) {
  sockaddr_in address{AF_INET, htons(static_cast<uint16_t>(endpoint.port)), {}, {}};
  inet_pton(AF_INET, endpoint.address.c_str(), &address.sin_addr);
  return address;
}

/// Where it cannot, the peer's call fails, and that is reported.
Fd listenOn(const Endpoint& endpoint) {
  Fd listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = addressOf(endpoint);
  if (bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    listen(listener.get(), 1);
  }
  return listener;
}

/// Empty when the peer accepts.
std::string errorOfDialling(const Endpoint& peer) {
  const Fd link(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const timeval longest{.tv_sec = 5};
  setsockopt(link.get(), SOL_SOCKET, SO_SNDTIMEO, &longest, sizeof longest);
  const sockaddr_in address = addressOf(peer);
  if (connect(link.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    return "";
  }
  return errno == EINPROGRESS ? "no answer in 5 s"
                              : std::error_code(errno, std::generic_category()).message();
}

PlaceFacts gatherFacts(const WorkOrder& order, const SurveyRequest& request) {
  Environment env = withoutCredentials(currentEnvironment());
  overlay(env, order.env);
  PlaceFacts facts;
  addGpuFacts(selectDevices(order.gpus, order.devices, env), facts);
  addResourceFacts(env, std::ssize(order.gpus), facts);
  for (const Strings* paths : {&request.paths, &order.checks.caches, &order.checks.mountSources}) {
    for (const auto& path : *paths) facts.paths[path] = factsOfPath(path);
  }
  for (const auto& program : request.programs) {
    if (const auto version = versionOf(program, env)) facts.versions[program] = *version;
  }
  return facts;
}

}  // namespace

void surveyPlace(const WorkOrder& order, Channel& channel) {
  const SurveyRequest request = order.survey.value_or(SurveyRequest{});
  if (order.portRange) makeCaches(order.checks);
  WorkReport report;
  PlaceFacts& facts = report.facts.emplace(gatherFacts(order, request));
  if (!order.portRange) return channel.send(report, 0ms);

  addPortFacts(*order.portRange, facts);
  facts.ip = findOwnIp(request.networkInterface, order.keeper.address).value_or("");
  const auto lease = leasePorts(*order.portRange, 1, {});
  facts.port = lease ? lease->first : 0;
  const Fd listener = lease && !facts.ip.empty() ? listenOn({facts.ip, facts.port}) : Fd();
  channel.send(report, 0ms);
  for (channel.receiveSignals(); !channel.signal().stop; channel.receiveSignals()) {
    if (channel.signal().confirmation != report.confirmation) {
      facts.peerError = errorOfDialling(channel.signal().peer);
      report.confirmation = channel.signal().confirmation;
      channel.send(report, 0ms);
    }
    pollfd input{STDIN_FILENO, POLLIN, 0};
    poll(&input, 1, 1000);
  }
}

}  // namespace sweepd::agent
