#include "daemon/config/sections.hpp"

namespace sweepd {
namespace {

void readPoolLimits(Fields& fields, const Config& config, Team& team) {
  for (const auto& [key, node] : fields.members("pools")) {
    const std::string& pool = key->text;
    if (config.pool(pool) == nullptr) {
      fields.error("pools",
                   "there is no pool `" + pool + "`" + suggestion(pool, config.poolNames()));
    }
    Fields limits = fields.nested(node, "pools." + pool);
    limits.require({"max-gpus"});
    team.maxGpusByPool[pool] = limits.integer("max-gpus", 0, 0);
    limits.rejectUnknown();
  }
}

void readMembers(Fields& fields, const std::string& service, const Config& config, Team& team) {
  const std::string key = service + "-users";
  for (const auto& user : fields.texts(key)) {
    const std::string member = lowercase(fmt::format("{}:{}", service, user));
    if (const TeamName other = config.teamOfMember(member)) {
      fields.error(key, fmt::format("`{}` is in the team `{}` already", user, *other));
    }
    team.members.push_back(member);
  }
}

Team readTeam(Fields fields, const std::string& name, const Config& config) {
  Team team{.name = name};
  team.weight = fields.number("weight", team.weight);
  if (team.weight <= 0) fields.error("weight", "must be above 0");
  if (fields.has("max-gpus")) team.maxGpus = fields.integer("max-gpus", 0, 0);
  readPoolLimits(fields, config, team);
  if (fields.has("max-priority")) team.maxPriority = fields.number("max-priority", 0);
  team.account = unlessEmpty(fields.text("account"));
  readMembers(fields, "github", config, team);
  readMembers(fields, "slack", config, team);
  fields.rejectUnknown();
  return team;
}

}  // namespace

void readTeams(Fields& top, Config& config) {
  for (const auto& [key, node] : top.members("teams")) {
    checkName(*key, top.problems());
    config.teams.push_back(readTeam(top.nested(node, "teams." + key->text), key->text, config));
  }
}

}  // namespace sweepd
