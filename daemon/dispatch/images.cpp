#include "daemon/dispatch/images.hpp"

#include "recipes/launch/image.hpp"

namespace sweepd {

Strings imagesOn(const Pool& pool, const Launch& launch, const Row& row) {
  if (!pool.container.runtime || launch.submitsJobs) return {};
  Strings images{row.image()};
  if (const BoundRecipe* recipe = launch.recipeToCompile()) append(images, recipe->otherImages);
  return images;
}

std::optional<std::string> imageFileOn(const Pool& pool, const std::string& image) {
  if (!pool.container.runtime) return std::nullopt;
  if (image.starts_with('/')) return image;
  const auto* suffix = pool.container.runtime == ContainerRuntime::Pyxis ? ".sqsh" : ".sif";
  return pool.container.imageDir + "/" + imageFileName(image, pool.arch) + suffix;
}

}  // namespace sweepd
