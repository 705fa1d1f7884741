#include "recipes/srt/bundle.hpp"

#include "recipes/base/format.hpp"
#include "recipes/base/problems.hpp"

namespace sweepd {
namespace {

void collectListLengths(const Json& block, std::set<size_t>& lengths) {
  if (block.is_array()) lengths.insert(block.size());
  if (!block.is_object()) return;
  for (const auto& value : block) collectListLengths(value, lengths);
}

/// The block with each list replaced by its item at `index`, or by its only item.
Json zipSlice(const Json& block, size_t index) {
  if (block.is_array()) return block[block.size() == 1 ? 0 : index];
  if (!block.is_object()) return block;
  Json slice = Json::object();
  for (const auto& [key, value] : block.items()) slice[key] = zipSlice(value, index);
  return slice;
}

Json withoutNulls(const Json& block) {
  if (!block.is_object()) return block;
  Json kept = Json::object();
  for (const auto& [key, value] : block.items()) {
    if (!value.is_null()) kept[key] = withoutNulls(value);
  }
  return kept;
}

std::vector<Variant> variantsOfBlock(const Json& file, const std::string& name, ZipNulls nulls) {
  if (!file.contains(name)) throw InputError("it has no block `" + name + "`");
  Json base = mergeRecipes(file["base"], {}, NullMeans::Delete);
  if (file.contains("schema") && !base.contains("schema")) base["schema"] = file["schema"];
  if (name == "base") return {{name, base}};
  if (!name.starts_with("zip_")) return {{name, mergeRecipes(base, file[name], NullMeans::Delete)}};

  std::set<size_t> lengths;
  collectListLengths(file[name], lengths);
  if (lengths.empty() && nulls == ZipNulls::AllGo) {
    throw InputError("`" + name + "` has no list to zip");
  }
  lengths.insert(1);
  if (lengths.contains(0) || lengths.size() > 2) {
    throw InputError("the lists of `" + name + "` must have one item or equal lengths");
  }
  std::vector<Variant> variants;
  for (size_t i = 0; i < *lengths.rbegin(); ++i) {
    Json recipe = mergeRecipes(base, zipSlice(file[name], i), NullMeans::Delete);
    if (nulls == ZipNulls::AllGo) recipe = withoutNulls(recipe);
    variants.push_back({fmt::format("{}[{}]", name, i), std::move(recipe)});
  }
  return variants;
}

std::vector<Variant> matchingOverrides(const Json& file, const std::string& glob, ZipNulls nulls) {
  // `override_` sorts before `zip_override_`, which is the order wanted.
  std::set<std::string> names;
  for (const auto& [name, block] : file.items()) {
    const bool isOverride = name.starts_with("override_") || name.starts_with("zip_override_");
    if (isOverride && globMatch(glob, name)) names.insert(name);
  }
  std::vector<Variant> variants;
  for (const auto& name : names) {
    std::ranges::move(variantsOfBlock(file, name, nulls), std::back_inserter(variants));
  }
  if (!variants.empty()) return variants;
  throw InputError(glob == "*" ? "the bundle has no override block; select `:base`"
                               : "no block matches `" + glob + "`");
}

}  // namespace

Json mergeRecipes(Json base, const Json& over, NullMeans nulls) {
  if (!base.is_object()) base = Json::object();
  if (!over.is_object()) return base;
  for (const auto& [key, value] : over.items()) {
    if (value.is_null() && nulls == NullMeans::Delete) {
      base.erase(key);
    } else if (value.is_object() && field(base, key).is_object()) {
      base[key] = mergeRecipes(base[key], value, nulls);
    } else {
      base[key] = value;
    }
  }
  return base;
}

std::vector<Variant> selectVariants(const Json& file, const std::string& selector, ZipNulls nulls) {
  if (!file.is_object()) throw InputError("it is not a mapping");
  if (!isBundle(file)) {
    if (!selector.empty()) throw InputError("a selector needs a file with a `base` block");
    return {{"", file}};
  }
  if (selector.empty()) return matchingOverrides(file, "*", nulls);
  if (isGlobSelector(selector)) return matchingOverrides(file, selector, nulls);

  auto variants = variantsOfBlock(file, selector.substr(0, selector.find('[')), nulls);
  const bool hasIndex = selector.ends_with(']');
  if (hasIndex) {
    std::erase_if(variants, [&](const Variant& variant) { return variant.name != selector; });
  }
  if (variants.empty()) throw InputError("the index of `" + selector + "` is out of range");
  return variants;
}

}  // namespace sweepd
