#pragma once

#include "daemon/config/config.hpp"
#include "recipes/yaml/fields.hpp"

/// The larger sections of the configuration, each read by a file of its own.
namespace sweepd {

/// Of a cluster, a pool or a team.
void checkName(const yaml::Node& name, Problems& problems);

void readClusters(Fields& top, Config& config);
/// After the clusters, whose pools it names.
void readTeams(Fields& top, Config& config);
void readApiSettings(Fields& top, Config& config);
/// Gives JSON in the form of the built-in patterns, or nothing without the section.
std::string readPatterns(Fields fields);

}  // namespace sweepd
