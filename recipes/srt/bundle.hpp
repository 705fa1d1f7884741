#pragma once

#include "recipes/base/json.hpp"

/// An srt-slurm recipe file holds one recipe, or a bundle: a `base` with blocks that override it.
namespace sweepd {

struct Variant {
  std::string name;  ///< empty for the recipe of a file that is no bundle
  Json recipe;
};

/// In a bundle a null deletes its key. Over a shared block it is a value like any other.
enum class NullMeans { Delete, Value };

/// Merges mappings at every depth. Any other value of `over` replaces that of `base`.
Json mergeRecipes(Json base, const Json& over, NullMeans nulls);

inline bool isBundle(const Json& file) { return file.contains("base"); }

inline bool isGlobSelector(const std::string& selector) {
  return selector.find_first_of("*?") != std::string::npos;
}

/// A zip variant of a fragment also loses the nulls that came from `base`.
enum class ZipNulls { OfBaseStay, AllGo };

/// The variants that `selector` picks; an empty selector picks all but `base`. Throws InputError.
std::vector<Variant> selectVariants(const Json& file, const std::string& selector, ZipNulls nulls);

}  // namespace sweepd
