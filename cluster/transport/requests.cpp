#include "cluster/transport/requests.hpp"

#include <unistd.h>

#include <csignal>

#include "cluster/process/clock.hpp"
#include "cluster/site/login_node.hpp"

namespace sweepd {
namespace {

Json carryOut(Site& site, const Json& request) {
  const std::string token = textOf(request, "token");
  switch (request.at("op").get<SiteCall>()) {
    case SiteCall::Poll:
      return site.poll(request.at("poll"));
    case SiteCall::Submit:
      return site.submit(request.at("submission"));
    case SiteCall::ListNodes:
      return site.listNodes();
    case SiteCall::Report:
      return site.report();
    case SiteCall::Explain:
      return wire::encode(site.explain(token, request.at("patterns")));
    case SiteCall::ListFiles:
      return site.listFiles(token);
    case SiteCall::ReadFile:
      return wire::encode(
          site.readFile(token, request.at("name"), {request.at("offset"), request.at("length")}));
    case SiteCall::Cancel:
      return site.cancel(request.at("jobs"));
    case SiteCall::Revoke:
      return site.revoke(request.at("tokens"));
    case SiteCall::Discard:
      site.discard(token);
      break;
    case SiteCall::Prune:
      site.prune(request.at("prune"));
      break;
  }
  return nullptr;
}

Json replyTo(const Json& request) {
  try {
    LoginNode site({.workDir = textOf(request, "workDir"),
                    .files = hostFileSystem(),
                    .clusterJobs = backendNamed(request.at("backend")).jobSystem(),
                    .detachedJobs = localBackend().jobSystem(),
                    .clock = wallClock});
    if (request.contains("submission") && !site.isStaged(request.at("submission"))) {
      return {{"notStaged", true}};
    }
    Json reply;
    reply["value"] = carryOut(site, request);
    return reply;
  } catch (const std::exception& error) {
    return {{"error", error.what()}};
  }
}

void endWithRunningCommand(int signal) {
  killRunningCommand();
  _exit(kSignalExitBase + signal);
}

}  // namespace

int answerSiteRequest() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGTERM, endWithRunningCommand);
  std::string request;
  readAvailable(STDIN_FILENO, request, SIZE_MAX);
  std::string reply(kReplyMarker);
  Json::to_cbor(replyTo(Json::from_cbor(request)), reply);
  return writeAll(STDOUT_FILENO, reply) ? 0 : 1;
}

}  // namespace sweepd
