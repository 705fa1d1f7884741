#include "store/model/sweep.hpp"

namespace sweepd {

Strings StoredRequest::labels() const {
  Strings names;
  for (const auto& label : field(body_, "labels")) names.push_back(textOf(label));
  return names;
}

bool StoredRequest::isExperiment() const {
  constexpr std::array kKeys{"override", "vary", "search", "confirms"};
  return std::ranges::any_of(kKeys, [&](const char* key) { return !field(body_, key).empty(); });
}

void to_json(Json& json, const FollowUp& followUp) {
  json = nullptr;
  if (followUp.slack) json["slack"] = *followUp.slack;
  if (followUp.publish) json["publish"] = true;
}

void from_json(const Json& json, FollowUp& followUp) {
  wire::decode(field(json, "slack"), followUp.slack);
  followUp.publish = isTrue(json, "publish");
}

std::vector<Sweep> withoutSideSweeps(std::vector<Sweep> sweeps) {
  if (std::ranges::any_of(sweeps, &Sweep::isOfChangelog)) {
    std::erase_if(sweeps, std::not_fn(&Sweep::isOfChangelog));
  }
  return sweeps;
}

}  // namespace sweepd
