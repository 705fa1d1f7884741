#pragma once

#include "daemon/config/config.hpp"
#include "recipes/yaml/fields.hpp"

/// The larger sections of the configuration, each read by a file of its own.
namespace sweepd {

void readClusters(Fields& top, Config& config);
void readApiSettings(Fields& top, Config& config);
/// Gives JSON in the form of the built-in patterns, or nothing without the section.
std::string readPatterns(Fields fields);

}  // namespace sweepd
