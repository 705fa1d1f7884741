#include "cluster/agent/run/survey.hpp"

namespace sweepd::agent {
namespace {

std::vector<WorkerHandle*> surveyAll(const Spec& spec, Workers& workers, Place place,
                                     const std::function<void()>& wait) {
  std::vector<WorkerHandle*> surveyors;
  for (int64_t node = 0; node < spec.nodes; ++node) {
    surveyors.push_back(&workers.start(workers.orders().forSurvey(node, place)));
  }
  for (const WorkerHandle* surveyor : surveyors) {
    while (!surveyor->state().report.facts && surveyor->state().isConnected) wait();
  }
  return surveyors;
}

/// Each dials the next.
void dialEachOther(const std::vector<WorkerHandle*>& surveyors, const std::function<void()>& wait) {
  for (size_t i = 0; i < surveyors.size(); ++i) {
    const PlaceFacts peer =
        surveyors[(i + 1) % surveyors.size()]->state().report.facts.value_or(PlaceFacts{});
    if (peer.ip.empty()) continue;
    surveyors[i]->signal({.confirmation = 1, .peer = {peer.ip, peer.port}});
    while (surveyors[i]->state().report.confirmation != 1 && surveyors[i]->state().isConnected) {
      wait();
    }
  }
}

}  // namespace

std::vector<NodeSurvey> surveyNodes(
    Spec& spec, Workers& workers, const std::function<void()>& wait,
    const std::function<std::string(const WorkerHandle&)>& explain) {
  const auto onHosts = surveyAll(spec, workers, Place::Host, wait);
  if (onHosts.size() > 1) dialEachOther(onHosts, wait);
  std::vector<NodeSurvey> nodes;
  for (const WorkerHandle* surveyor : onHosts) {
    const auto& facts = surveyor->state().report.facts;
    if (!facts) throw std::runtime_error(explain(*surveyor));
    NodeSurvey& node = nodes.emplace_back(NodeSurvey{.name = surveyor->node(), .host = *facts});
    // It would keep the container from starting, and hide what else is wrong.
    std::erase_if(spec.container.mounts, [&](const std::string& mount) {
      return !node.host.paths[mount.substr(0, mount.find(':'))].exists;
    });
  }
  if (!spec.container.runtime) return nodes;

  const auto inContainers = surveyAll(spec, workers, Place::Container, wait);
  for (size_t i = 0; i < nodes.size(); ++i) {
    nodes[i].container = inContainers[i]->state().report.facts;
    if (!nodes[i].container) nodes[i].containerError = explain(*inContainers[i]);
  }
  return nodes;
}

}  // namespace sweepd::agent
