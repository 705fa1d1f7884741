#include "recipes/launch/image.hpp"

#include "recipes/base/text.hpp"

namespace sweepd {
namespace {

struct ImageName {
  std::string registry;
  std::string repository;
  std::string tag;
  std::string digest;
};

ImageName splitImage(std::string image) {
  ImageName name;
  if (image.starts_with("docker://")) image.erase(0, 9);
  if (const size_t at = image.find('@'); at != std::string::npos) {
    name.digest = image.substr(at + 1);
    image.resize(at);
  }
  const size_t end = image.find_first_of("#/");
  if (const std::string first = image.substr(0, end);
      end != std::string::npos && (image[end] == '#' || first == "localhost" ||
                                   first.find_first_of(".:") != std::string::npos)) {
    name.registry = first == "docker.io" ? "" : first;
    image.erase(0, end + 1);
  }
  const size_t colon = image.find(':');
  name.repository = image.substr(0, colon);
  if (colon != std::string::npos) name.tag = image.substr(colon);
  return name;
}

}  // namespace

std::string imageFileName(const std::string& image, const std::string& arch) {
  std::string name = image.substr(0, 150);
  for (char& c : name) {
    c = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '-' ? c : '_';
  }
  return name + (arch.empty() ? "" : "-" + arch) + "-" + sha256(image).substr(0, 8);
}

std::string enrootUri(const std::string& image) {
  const ImageName name = splitImage(image);
  // Every release of enroot takes a digest in the tag's place; `@` would name a user to the older
  // ones.
  return "docker://" + (name.registry.empty() ? "" : name.registry + "#") + name.repository +
         (name.digest.empty() ? name.tag : ":" + name.digest);
}

std::string apptainerUri(const std::string& image) {
  if (image.find("://") != std::string::npos || image.starts_with("docker-archive:") ||
      image.starts_with("oci-archive:")) {
    return image;
  }
  const ImageName name = splitImage(image);
  // Apptainer refuses a name with both a tag and a digest.
  return "docker://" + (name.registry.empty() ? "" : name.registry + "/") + name.repository +
         (name.digest.empty() ? name.tag : "@" + name.digest);
}

}  // namespace sweepd
