#pragma once

#include <string>

/// Container image names as recipes write them: `repo:tag`, `registry/repo:tag`,
/// `registry#repo:tag`, each with an optional `@sha256:` digest.
namespace sweepd {

/// Readable, and different for every name and architecture.
std::string imageFileName(const std::string& image, const std::string& arch);
std::string enrootUri(const std::string& image);
std::string apptainerUri(const std::string& image);

}  // namespace sweepd
