#pragma once

#include "recipes/catalog/recipe.hpp"
#include "recipes/yaml/fields.hpp"

/// The values that several levels of a master config share.
namespace sweepd::master {

inline constexpr int64_t kMaxParallelism = 4096;

bool isPlainRelativePath(const std::string& path);
bool isVariantSelector(const std::string& text);

/// Unlike `Fields::has`, it does not make an absent key a known one, to be offered for a typo.
bool isWritten(Fields& fields, std::string_view key);
void rejectUndeclared(const Fields& fields);

/// A `router` or a `kv-offload-backend`; null when it is absent.
Json readComponent(Fields& parent, std::string_view key);
WorkerShape readParallelism(Fields& fields);

/// Whether the file is in the format whose rows have `gpus-per-worker`. Most rows decide, so that
/// one slip is reported as that, and not as a fault of all the others.
bool statesGpusPerWorker(const yaml::Node& file);

}  // namespace sweepd::master
