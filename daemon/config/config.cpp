#include "daemon/config/config.hpp"

#include <algorithm>

#include "cluster/process/environment.hpp"

namespace sweepd {

const Pool* Config::pool(const std::string& name) const {
  const auto found = std::ranges::find(pools, name, &Pool::name);
  return found == pools.end() ? nullptr : &*found;
}

const Cluster* Config::cluster(const std::string& name) const {
  const auto found = std::ranges::find(clusters, name, &Cluster::name);
  return found == clusters.end() ? nullptr : &*found;
}

const Team* Config::team(const TeamName& name) const {
  const auto found = std::ranges::find(teams, name.value_or(""), &Team::name);
  return found == teams.end() ? nullptr : &*found;
}

TeamName Config::teamOfMember(const std::string& member) const {
  for (const auto& each : teams) {
    if (contains(each.members, lowercase(member))) return each.name;
  }
  return std::nullopt;
}

const Pool* Config::poolOfNode(const std::string& node) const {
  std::vector<const Pool*> candidates;
  for (const auto& candidate : pools) {
    if (candidate.isScheduled()) candidates.push_back(&candidate);
  }
  if (candidates.size() > 1) {
    std::erase_if(candidates,
                  [&](const Pool* candidate) { return !node.starts_with(candidate->name); });
  }
  return candidates.size() == 1 ? candidates.front() : nullptr;
}

Strings Config::poolNames() const {
  Strings names;
  for (const auto& each : pools) names.push_back(each.name);
  return names;
}

Strings Config::clusterNames() const {
  Strings names;
  for (const auto& each : clusters) names.push_back(each.name);
  return names;
}

NodeSizes Config::nodeSizes() const {
  NodeSizes sizes;
  for (const auto& each : pools) {
    for (const auto& runner : each.runners) sizes.emplace_back(runner, each.gpusPerNode);
  }
  return sizes;
}

std::filesystem::path Config::resolve(const std::string& path) const {
  const fs::path full = path.starts_with("~/")
                            ? fs::path(currentEnvironment()["HOME"]) / path.substr(2)
                            : file.parent_path() / path;
  // The detour drops a slash at the end.
  return (full.lexically_normal() / "").parent_path();
}

}  // namespace sweepd
