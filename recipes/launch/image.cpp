#include "recipes/launch/image.hpp"

#include "recipes/base/text.hpp"
#include "recipes/hash/sha256.hpp"

namespace sweepd {
namespace {

constexpr std::string_view kDockerScheme = "docker://";

/// A part that the name lacks is empty.
struct ImageName {
  std::string registry;
  std::string repository;
  std::string tag;  ///< with its colon
  std::string digest;
};

bool looksLikeHost(const std::string& part) {
  return part == "localhost" || contains(part, '.') || contains(part, ':');
}

ImageName splitImage(std::string image) {
  ImageName name;
  if (image.starts_with(kDockerScheme)) image.erase(0, kDockerScheme.size());
  if (const size_t at = image.find('@'); at != std::string::npos) {
    name.digest = image.substr(at + 1);
    image.resize(at);
  }

  const size_t separator = image.find_first_of("#/");
  const std::string first = image.substr(0, separator);
  const bool namesRegistry =
      separator != std::string::npos && (image[separator] == '#' || looksLikeHost(first));
  if (namesRegistry) {
    if (first != "docker.io") name.registry = first;
    image.erase(0, separator + 1);
  }

  const size_t colon = image.find(':');
  name.repository = image.substr(0, colon);
  if (colon != std::string::npos) name.tag = image.substr(colon);
  return name;
}

/// A digest replaces the tag.
std::string dockerUri(const ImageName& name, char afterRegistry, char beforeDigest) {
  std::string uri(kDockerScheme);
  if (!name.registry.empty()) uri += name.registry + afterRegistry;
  return uri + name.repository + (name.digest.empty() ? name.tag : beforeDigest + name.digest);
}

}  // namespace

std::string imageFileName(const std::string& image, const std::string& arch) {
  std::string name = replaceUnless(image.substr(0, 150), ".-", '_');
  if (!arch.empty()) name += "-" + arch;
  return name + "-" + sha256(image).substr(0, 8);
}

std::string enrootUri(const std::string& image) {
  // Every release of enroot takes a digest in the tag's place; `@` would name a user to the older
  // ones.
  return dockerUri(splitImage(image), '#', ':');
}

std::string apptainerUri(const std::string& image) {
  const bool isArchive = image.starts_with("docker-archive:") || image.starts_with("oci-archive:");
  if (isArchive || mentions(image, "://")) return image;
  // Apptainer refuses a name with both a tag and a digest.
  return dockerUri(splitImage(image), '/', '@');
}

}  // namespace sweepd
